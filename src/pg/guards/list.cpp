// The view uuidx_internal.guards. It reads only catalogs, so it waits for no lock on users' tables.
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "funcapi.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {
namespace {

constexpr std::array state_names{"whole", "building", "incomplete", "outdated", "damaged"};

// The first of the guard's table and its partitions that has a trigger disabled, or InvalidOid.
Oid find_disarmed(const Guard &guard) {
    for (const ListCell &member : cells(members_of(guard.table, NoLock)))
        if (const Guard *on_member = guard_on(member.oid_value, guard);
            on_member && !on_member->armed)
            return member.oid_value;
    return InvalidOid;
}

const char *oid_or_null(Oid oid) {
    return OidIsValid(oid) ? psprintf("%u", oid) : nullptr;
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_list_guards) {
    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    AttInMetadata *shape = TupleDescGetAttInMetadata(result->setDesc);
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
            fix = sql_enable(triggers_of(*guard, guard->table), "ENABLE ALWAYS");
        }
        const Oid index = subject_index(*guard);
        std::array<const char *, 9> columns{
            oid_or_null(guard->table),
            guard->subjects && !OidIsValid(index) ? subject_name(*guard) : nullptr,
            guard->kind->function,
            oid_or_null(guard->ledger),
            oid_or_null(index),
            guard->label,
            state,
            problem,
            fix};
        tuplestore_puttuple(result->setResult,
                            BuildTupleFromCStrings(shape, const_cast<char **>(columns.data())));
    }
    return 0;
}
