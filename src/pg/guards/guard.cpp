// Finding guards, by way of a cache.
#include "pg/guards/guard.hpp"

#include "pg/gapless/gapless.hpp"
#include "pg/global_unique/global_unique.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_lookup.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

constexpr std::array kinds{&global_unique, &gapless::guard_kind};

struct Cached {
    Oid relation;
    bool is_shared;       // a guarded table or a ledger, on which the entries of partitions rest
    List *guards;         // NIL for a ledger
    MemoryContext memory; // null for a ledger
};

HTAB *cache;
uint64 generation;
uint64 invalidations;

// Running statements may still point into the entry, so its memory goes with the transaction.
void remove_entry(Cached *entry) {
    if (entry->memory && TopTransactionContext)
        MemoryContextSetParent(entry->memory, TopTransactionContext);
    else if (entry->memory)
        MemoryContextDelete(entry->memory);
    hash_search(cache, &entry->relation, HASH_REMOVE, nullptr);
    generation++;
}

void invalidate(Datum, Oid relation) {
    invalidations++;
    auto *changed = static_cast<Cached *>(hash_search(cache, &relation, HASH_FIND, nullptr));
    if (changed && !changed->is_shared)
        return remove_entry(changed);
    if (!changed && OidIsValid(relation))
        return;

    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, cache);
    while (auto *entry = static_cast<Cached *>(hash_seq_search(&scan))) {
        bool is_stale = !OidIsValid(relation) || entry->relation == relation;
        for (const Guard *guard : items<Guard>(entry->guards))
            is_stale |= guard->table == relation || guard->ledger == relation;
        if (is_stale)
            remove_entry(entry);
    }
}

Cached *enter(Oid relation) {
    bool found;
    auto *entry = static_cast<Cached *>(hash_search(cache, &relation, HASH_ENTER, &found));
    if (!found)
        *entry = {relation, false, NIL, nullptr};
    return entry;
}

} // namespace

const Kind *kind_of(Oid function) {
    for (const Kind *kind : kinds)
        if (is_internal_function(function, kind->function))
            return kind;
    return nullptr;
}

bool is_ledger_function(Oid function) {
    return is_internal_function(function, "protect_ledger");
}

List *guards_on(Oid relation) {
    if (!cache) {
        HASHCTL control{};
        control.keysize = sizeof(Oid);
        control.entrysize = sizeof(Cached);
        cache = hash_create("uuidx guards", 16, &control, HASH_ELEM | HASH_BLOBS);
        CacheRegisterRelcacheCallback(invalidate, 0);
    }
    if (auto *entry = static_cast<Cached *>(hash_search(cache, &relation, HASH_FIND, nullptr));
        entry && entry->guards)
        return entry->guards;

    const uint64 before = invalidations;
    MemoryContext memory =
        AllocSetContextCreate(TopTransactionContext, "uuidx guard", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    List *guards = read_guards(relation);
    MemoryContextSwitchTo(caller);

    // What makes a guard whole need not invalidate any relation that we could watch, so only guards
    // that are at work are cached.
    const std::span all = items<Guard>(guards);
    const auto is_at_work = [](const Guard *guard) { return guard->is_at_work(); };
    if (all.empty()) {
        MemoryContextDelete(memory);
    } else if (invalidations != before || !std::all_of(all.begin(), all.end(), is_at_work)) {
        generation++;
    } else {
        for (const Guard *guard : all)
            enter(guard->table)->is_shared = enter(guard->ledger)->is_shared = true;
        Cached *entry = enter(relation);
        entry->guards = guards;
        entry->memory = memory;
        MemoryContextSetParent(memory, CacheMemoryContext);
    }
    return guards;
}

// pg_trigger has no index on the function, so this looks in pg_depend.
List *all_guards() {
    List *tables = NIL;
    for (const Kind *kind : kinds) {
        const Oid function =
            GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(kind->function),
                            PointerGetDatum(buildoidvector(nullptr, 0)),
                            ObjectIdGetDatum(get_namespace_oid("uuidx_internal", false)));
        for (const TriggerRow *trigger :
             items<TriggerRow>(triggers_using(ProcedureRelationId, function)))
            if (!OidIsValid(trigger->parent) &&
                !isOtherTempNamespace(get_rel_namespace(trigger->relation)))
                tables = lappend_oid(tables, trigger->relation);
    }
    list_sort(tables, list_oid_cmp);
    list_deduplicate_oid(tables);

    List *guards = NIL;
    for (const ListCell &table : cells(tables))
        for (Guard *guard : items<Guard>(guards_on(table.oid_value)))
            if (guard->table == table.oid_value)
                guards = lappend(guards, guard);
    return guards;
}

uint64 guard_generation() {
    return generation;
}

const Guard *find_guard(Oid relation, const char *label) {
    return first_item<Guard>(guards_on(relation),
                             [&](const Guard &guard) { return strcmp(guard.label, label) == 0; });
}

const Guard *guard_on(Oid relation, const Guard &guard) {
    return first_item<Guard>(guards_on(relation), [&](const Guard &other) {
        return other.table == guard.table && other.kind == guard.kind &&
               strcmp(other.label, guard.label) == 0;
    });
}

const Guard *guard_served_by(Oid ledger) {
    return first_item<Guard>(guards_named_by(ledger),
                             [&](const Guard &guard) { return guard.ledger == ledger; });
}

const Guard *guard_on_column(const Kind &kind, Oid table, const char *column) {
    return first_item<Guard>(guards_on(table), [&](const Guard &guard) {
        return guard.kind == &kind && guard.table == table && guard.subjects &&
               !OidIsValid(subject_index(guard)) && strcmp(subject_name(guard), column) == 0;
    });
}

const Guard &named_guard(const Kind &kind, Oid table, const char *column) {
    const Guard *guard = guard_on_column(kind, table, column);
    if (!guard)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("column \"%s\" of table \"%s\" has no guard for %s", column,
                       NameStr(class_row(table)->relname), kind.noun));
    return *guard;
}

Oid subject_index(const Guard &guard) {
    const auto *first = guard.subjects ? static_cast<Const *>(linitial(guard.subjects)) : nullptr;
    return first && IsA(first, Const) && first->consttype == REGCLASSOID && !first->constisnull
               ? DatumGetObjectId(first->constvalue)
               : InvalidOid;
}

const char *subject_name(const Guard &guard) {
    const char *name = nullptr;
    if (const Oid index = subject_index(guard); OidIsValid(index))
        name = get_rel_name(index);
    else if (guard.subjects)
        name = get_attname(guard.relation, linitial_node(Var, guard.subjects)->varattno, true);
    return name ? name : guard.label;
}

const char *sql_mend(const Guard &guard) {
    return psprintf("SELECT uuidx_internal.%s_guard(%s, %s)", guard.subjects ? "rebuild" : "drop",
                    quote_literal_cstr(sql_name(guard.table)), quote_literal_cstr(guard.label));
}

void require_whole(const Guard &guard) {
    if (guard.state == State::whole)
        return;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("guard \"%s\" on table \"%s\" cannot be used", guard.label,
                   get_rel_name(guard.table)),
            errdetail_internal("%s", guard.problem),
            guard.state == State::outdated
                ? errhint("Run ALTER EXTENSION uuidx UPDATE. If that has been done, run %s.",
                          sql_mend(guard))
                : errhint("The table's owner can run %s.", sql_mend(guard)));
}

} // namespace uuidx::guards
