// The view uuidx_internal.guards. It reads only catalogs, so it waits for no lock on users' tables.
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/pg_inherits.h"
#include "funcapi.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {
namespace {

constexpr std::array state_names{"whole", "building", "incomplete", "outdated", "damaged"};

// The first of the guard's table and its partitions that has a trigger disabled, or InvalidOid.
Oid find_disarmed(const Guard &guard) {
    for (const ListCell &member : cells(find_all_inheritors(guard.table, NoLock, nullptr)))
        if (const Guard *on_member = guard_on(member.oid_value, guard);
            on_member && !on_member->armed)
            return member.oid_value;
    return InvalidOid;
}

const char *sql_enable(const Guard &guard) {
    const char *actions = nullptr;
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard)))
        actions = psprintf("%s%sENABLE ALWAYS TRIGGER %s", actions ? actions : "",
                           actions ? ", " : "", quote_identifier(trigger->name));
    return psprintf("ALTER TABLE %s %s", sql_name(guard.table), actions);
}

NullableDatum text_or_null(const char *text) {
    return {text ? CStringGetTextDatum(text) : 0, !text};
}

NullableDatum name_or_null(const char *name) {
    return {name ? DirectFunctionCall1(namein, CStringGetDatum(name)) : 0, !name};
}

NullableDatum oid_or_null(Oid oid) {
    return {ObjectIdGetDatum(oid), !OidIsValid(oid)};
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_list_guards) {
    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    for (const Guard *guard : items<Guard>(all_guards())) {
        const char *state = state_names[size_t(guard->state)], *problem = guard->problem;
        if (!problem && !is_protected(guard->ledger)) {
            state = state_names[size_t(State::damaged)];
            problem = psprintf("Its %s lacks a trigger.", guard->kind->ledger);
        }
        const char *fix = problem ? sql_mend(*guard) : nullptr;
        if (const Oid disarmed = problem ? InvalidOid : find_disarmed(*guard);
            OidIsValid(disarmed)) {
            state = "disabled";
            problem = psprintf("One of its triggers is disabled on %s.", sql_name(disarmed));
            fix = sql_enable(*guard);
        }
        const Oid index = subject_index(*guard);
        const std::array row{
            oid_or_null(guard->table),
            name_or_null(guard->subjects && !OidIsValid(index) ? subject_name(*guard) : nullptr),
            name_or_null(guard->kind->function),
            oid_or_null(guard->ledger),
            oid_or_null(index),
            text_or_null(guard->label),
            text_or_null(state),
            text_or_null(problem),
            text_or_null(fix),
        };
        std::array<Datum, row.size()> values;
        std::array<bool, row.size()> nulls;
        for (size_t i = 0; i < row.size(); i++) {
            values[i] = row[i].value;
            nulls[i] = row[i].isnull;
        }
        tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    }
    return 0;
}
