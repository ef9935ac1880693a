#include "pg/guards/calls.hpp"

#include "pg/guards/setup.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/sysattr.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/inval.h"
}

namespace uuidx::guards {
namespace {

struct Cached {
    struct {
        Oid relation;
        NameData label;
    } key;
    Guard guard;
};

HTAB *cache;
uint64 invalidations;

void invalidate(Datum, Oid relation) {
    invalidations++;
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, cache);
    while (auto *entry = static_cast<Cached *>(hash_seq_search(&scan)))
        if (!OidIsValid(relation) || relation == entry->key.relation ||
            relation == entry->guard.table || relation == entry->guard.ledger)
            hash_search(cache, &entry->key, HASH_REMOVE, nullptr);
}

Cached *search_cache(Oid relation, const char *label, HASHACTION action) {
    if (!cache) {
        HASHCTL control{};
        control.keysize = sizeof(Cached::key);
        control.entrysize = sizeof(Cached);
        cache = hash_create("uuidx guards", 16, &control, HASH_ELEM | HASH_BLOBS);
        CacheRegisterRelcacheCallback(invalidate, 0);
    }
    decltype(Cached::key) key{relation, {}};
    namestrcpy(&key.label, label);
    return static_cast<Cached *>(hash_search(cache, &key, action, nullptr));
}

// Finding a guard takes longer the more partitions there are, so they share their table's entry.
std::optional<Guard> guard_for_write(Oid relation, const char *label) {
    if (const Cached *cached = search_cache(relation, label, HASH_FIND))
        return cached->guard;

    const uint64 before = invalidations;
    std::optional<Guard> guard;
    for (const ListCell &ancestor : cells(ancestors_of(relation)))
        if (const Cached *cached = search_cache(ancestor.oid_value, label, HASH_FIND);
            cached && !guard)
            guard = cached->guard;
    if (!guard) {
        guard = find_guard(relation, label);
        if (!guard)
            return std::nullopt;
        require_ledger(*guard);
        link_after_upgrade(*guard);
    }
    if (invalidations == before)
        for (const Oid table : {relation, guard->table})
            search_cache(table, label, HASH_ENTER)->guard = *guard;
    return guard;
}

// Only in the WHEN clause of a trigger is a system column read through OUTER_VAR: in a plan, such
// a Var is a position in the child's output. So no query can make up a row for a guard.
bool called_from_when_clause(FunctionCallInfo fcinfo) {
    const auto *call = reinterpret_cast<FuncExpr *>(fcinfo->flinfo->fn_expr);
    if (!call || !IsA(call, FuncExpr) || !IsA(linitial(call->args), Var) ||
        !IsA(lsecond(call->args), Const) || PG_ARGISNULL(1))
        return false;
    const Var *table = linitial_node(Var, call->args);
    return IS_SPECIAL_VARNO(table->varno) && table->varattno == TableOidAttributeNumber;
}

} // namespace

Caller *begin_write(const Kind &kind, Oid relation, const char *label, List *subjects) {
    yugabyte::refuse_unsafe_writes("a write to a guarded table");
    if (get_rel_relkind(relation) != RELKIND_RELATION)
        return nullptr;
    const std::optional<Guard> guard = guard_for_write(relation, label);
    if (!guard || guard->kind != &kind)
        return nullptr;

    Relation ledger = table_open(guard->ledger, RowExclusiveLock);
    TupleDesc shape = CreateTupleDescCopy(RelationGetDescr(ledger));
    table_close(ledger, NoLock);
    if (shape->natts != list_length(subjects) + 1)
        report_altered_ledger();
    for (int i = 0; i < shape->natts; i++) {
        Oid type = i == 0 ? kind.first_type : i == 1 ? kind.own_type : InvalidOid;
        if (!OidIsValid(type))
            type = exprType(static_cast<Node *>(list_nth(subjects, std::max(i - 1, 0))));
        if (!fits(type, TupleDescAttr(shape, i)->atttypid))
            report_altered_ledger();
    }
    return new (palloc(sizeof(Caller)))
        Caller{*guard, relation, shape, exprType(static_cast<Node *>(linitial(subjects)))};
}

const Caller *calling_guard(FunctionCallInfo fcinfo, const Kind &kind) {
    FmgrInfo *info = fcinfo->flinfo;
    const auto *caller = static_cast<Caller *>(info->fn_extra);
    if (caller && caller->relation == PG_GETARG_OID(0))
        return caller;
    if (!called_from_when_clause(fcinfo))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("function %s can only be called by a guard's trigger",
                       get_func_name(info->fn_oid)));
    // For a foreign key's sake, a row move is also shown to the triggers of the parent.
    if (!OidIsValid(PG_GETARG_OID(0)))
        return nullptr;

    MemoryContext per_row = MemoryContextSwitchTo(info->fn_mcxt);
    List *subjects = list_copy_tail(castNode(FuncExpr, info->fn_expr)->args, first_subject);
    info->fn_extra =
        begin_write(kind, PG_GETARG_OID(0), text_to_cstring(PG_GETARG_TEXT_PP(1)), subjects);
    MemoryContextSwitchTo(per_row);
    return static_cast<Caller *>(info->fn_extra);
}

void unpack(FunctionCallInfo fcinfo, const Caller &caller, Datum own, LedgerRow *row) {
    fill_row(caller, own, row, [&](int i) { return fcinfo->args[first_subject + i]; });
}

TriggerData *trigger_data(FunctionCallInfo fcinfo) {
    auto *data = reinterpret_cast<TriggerData *>(fcinfo->context);
    if (!CALLED_AS_TRIGGER(fcinfo) || data->tg_trigger->tgnargs != 1)
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function %s can only be called as a guard's trigger",
                       get_func_name(fcinfo->flinfo->fn_oid)));
    return data;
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
    if (acting_as_owner(ledger))
        return PointerGetDatum(data->tg_newtuple ? data->tg_newtuple : data->tg_trigtuple);

    const bool truncated = TRIGGER_FIRED_BY_TRUNCATE(data->tg_event);
    const bool offered =
        data->tg_trigtuple && TRIGGER_FIRED_BY_INSERT(data->tg_event) &&
        (SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA || caller_owns(ledger));
    if (!truncated && !offered)
        return PointerGetDatum(nullptr);

    // A COPY calls this for each row.
    FmgrInfo *info = fcinfo->flinfo;
    if (!info->fn_extra)
        info->fn_extra = new (MemoryContextAlloc(info->fn_mcxt, sizeof(std::optional<Guard>)))
            std::optional<Guard>(guard_served_by(ledger));
    const auto &guard = *static_cast<std::optional<Guard> *>(info->fn_extra);

    if (guard && offered && guard->kind->learn)
        guard->kind->learn(*guard, RelationGetDescr(data->tg_relation), data->tg_trigtuple);
    if (guard && truncated) {
        require_owner(ledger);
        if (guard->kind->forget)
            guard->kind->forget(*guard);
        catch_up(*guard);
    }
    return PointerGetDatum(nullptr);
}
