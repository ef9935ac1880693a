#include "pg/guards/calls.hpp"

#include "pg/guards/own_ddl.hpp"
#include "pg/guards/setup.hpp"
#include "pg/guards/storage.hpp"
#include "pg/owner.hpp"
#include "pg/platforms/yugabyte.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "access/sysattr.h"

#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
}

namespace uuidx::guards {

const Guard *begin_write(const Guard &found) {
    yugabyte::refuse_unsafe_writes("a write to a guarded table");
    const Guard *guard = &found;
    for (Oid locked = InvalidOid; guard && guard->ledger != locked;) {
        locked = guard->ledger;
        if (OidIsValid(locked))
            LockRelationOid(locked, RowExclusiveLock);
        guard = guard_on(guard->relation, *guard);
    }
    if (!guard ||
        (guard->state == State::incomplete && is_restoring() && caller_owns(guard->relation)))
        return nullptr;
    if (guard->state != State::building)
        require_whole(*guard);
    return guard;
}

TriggerData *trigger_data(FunctionCallInfo fcinfo) {
    auto *data = reinterpret_cast<TriggerData *>(fcinfo->context);
    if (!CALLED_AS_TRIGGER(fcinfo) || data->tg_trigger->tgnargs == 0)
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function %s can only be called as a guard's trigger",
                       get_func_name(fcinfo->flinfo->fn_oid)));
    return data;
}

const Guard *triggering_guard(FunctionCallInfo fcinfo) {
    const TriggerData &data = *trigger_data(fcinfo);
    const Guard *guard = find_guard(RelationGetRelid(data.tg_relation), data.tg_trigger->tgargs[0]);
    return guard ? begin_write(*guard) : nullptr;
}

// Only in the WHEN clause of a trigger is a system column read through a special varno: in a plan,
// such a Var is a position in the child's output. So no query can make up a row for a guard.
List *when_arguments(FunctionCallInfo fcinfo) {
    const auto *call = reinterpret_cast<FuncExpr *>(fcinfo->flinfo->fn_expr);
    const auto *table =
        call && IsA(call, FuncExpr) ? static_cast<Var *>(linitial(call->args)) : nullptr;
    if (!table || !IsA(table, Var) || !IS_SPECIAL_VARNO(table->varno) ||
        table->varattno != TableOidAttributeNumber)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("function %s can only be called by a guard's trigger",
                       get_func_name(fcinfo->flinfo->fn_oid)));
    return list_copy_tail(call->args, 1);
}

bool same_subjects(List *arguments, List *subjects) {
    const std::span left = items<Node>(arguments), right = items<Node>(subjects);
    return std::equal(left.begin(), left.end(), right.begin(), right.end(), [](Node *a, Node *b) {
        return exprType(a) == exprType(b) &&
               (!IsA(a, Var) || !IsA(b, Var) ||
                castNode(Var, a)->varattno == castNode(Var, b)->varattno);
    });
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// Whether any pair of arguments differs, bit by bit. Unlike IS DISTINCT FROM it needs no operator,
// so a dump restores it under any search path.
SQL_FUNCTION(uuidx_differs) {
    struct Storage {
        int16 length;
        bool by_value;
    };
    FmgrInfo *info = fcinfo->flinfo;
    if (!info->fn_extra) {
        auto *storage =
            static_cast<Storage *>(MemoryContextAlloc(info->fn_mcxt, sizeof(Storage) * PG_NARGS()));
        for (int i = 0; i < PG_NARGS(); i += 2) {
            const Oid type = get_fn_expr_argtype(info, i);
            if (type != get_fn_expr_argtype(info, i + 1))
                ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                        errmsg("arguments must come in pairs of one type"));
            get_typlenbyval(type, &storage[i].length, &storage[i].by_value);
        }
        info->fn_extra = storage;
    }
    for (int i = 0; i < PG_NARGS(); i += 2) {
        const auto [length, by_value] = static_cast<Storage *>(info->fn_extra)[i];
        if (PG_ARGISNULL(i) || PG_ARGISNULL(i + 1)
                ? PG_ARGISNULL(i) != PG_ARGISNULL(i + 1)
                : !datum_image_eq(PG_GETARG_DATUM(i), PG_GETARG_DATUM(i + 1), by_value, length))
            PG_RETURN_BOOL(true);
    }
    PG_RETURN_BOOL(false);
}

// The triggers of a ledger. Writes from outside are discarded, not refused: they come from
// data-only restores and from replication of all tables, which must go on.
SQL_FUNCTION(uuidx_protect_ledger) {
    TriggerData *data = trigger_data(fcinfo);
    const Oid ledger = RelationGetRelid(data->tg_relation);
    const bool truncated = TRIGGER_FIRED_BY_TRUNCATE(data->tg_event);
    if (truncated ? is_own_ddl() : uses_sql() && acting_as_owner(ledger))
        return PointerGetDatum(data->tg_newtuple ? data->tg_newtuple : data->tg_trigtuple);

    const bool offered =
        data->tg_trigtuple && TRIGGER_FIRED_BY_INSERT(data->tg_event) &&
        (SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA || caller_owns(ledger));
    if (!truncated && !offered)
        return Datum{0};

    // A COPY calls this for each row.
    void *&cached = fcinfo->flinfo->fn_extra;
    if (!cached)
        cached = const_cast<Guard *>(guard_served_by(ledger));
    const auto *guard = static_cast<const Guard *>(cached);
    if (!guard || (offered && !guard->kind->learn) || !(guard = begin_write(*guard)))
        return Datum{0};

    if (offered) {
        guard->kind->learn(*guard, RelationGetDescr(data->tg_relation), data->tg_trigtuple);
    } else {
        require_owner(ledger);
        if (guard->kind->forget)
            guard->kind->forget(*guard);
        catch_up(*guard, leaves_of(guard->table), Cause::guard_built);
    }
    return Datum{0};
}
