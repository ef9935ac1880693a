// What the functions in a guard's triggers have in common.
#pragma once

#include "pg/guards/guard.hpp"

extern "C" {
#include "access/xact.h"
}

namespace uuidx::guards {

// A guard at work on one table or partition, for the length of a statement.
struct Caller {
    Guard guard;
    Oid relation;
    TupleDesc shape; // the ledger's, which the subjects have been checked against
    Oid column_type;
    mutable bool has_noted = false;
};

// A row of a ledger, taken apart.
struct LedgerRow {
    std::array<Datum, FUNC_MAX_ARGS> values;
    std::array<bool, FUNC_MAX_ARGS> nulls;
};

// Finds the guard for a write to the relation, or raises an error if the guard is not whole. The
// result is null if there is none, and is otherwise in the current memory context.
Caller *begin_write(const Kind &kind, Oid relation, const char *label, List *subjects);

// The guard whose WHEN clause makes this call, or null if the row is none of its business. Any
// other use of the function is an error.
const Caller *calling_guard(FunctionCallInfo fcinfo, const Kind &kind);

// Fills the row with subject(0), then `own` for the ledger's own column, then the other subjects.
template <typename Subject>
void fill_row(const Caller &caller, Datum own, LedgerRow *row, Subject subject) {
    for (int i = 0; i < caller.shape->natts; i++) {
        auto [value, is_null] = i == 1 ? NullableDatum{own, false} : subject(std::max(i - 1, 0));
        // The row may be kept for longer than the table keeps its TOAST data.
        if (!is_null && TupleDescAttr(caller.shape, i)->attlen == -1)
            value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
        row->values[i] = value;
        row->nulls[i] = is_null;
    }
}

// The same, with the subjects that a WHEN clause has passed.
void unpack(FunctionCallInfo fcinfo, const Caller &caller, Datum own, LedgerRow *row);

// Registers the callbacks, the first time that it is called with them.
template <XactCallback at_end, SubXactCallback at_subtransaction_end = nullptr>
void watch_transactions() {
    static bool registered;
    if (!registered) {
        RegisterXactCallback(at_end, nullptr);
        if constexpr (at_subtransaction_end != nullptr)
            RegisterSubXactCallback(at_subtransaction_end, nullptr);
        registered = true;
    }
}

TriggerData *trigger_data(FunctionCallInfo fcinfo);

} // namespace uuidx::guards
