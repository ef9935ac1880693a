#include "pg/foreign_keys/key.hpp"

#include "pg/foreign_keys/parts.hpp"

extern "C" {
#include "catalog/partition.h"
#include "utils/inval.h"
#include "utils/memutils.h"
}

namespace uuidx::foreign_keys {
namespace {

// A relation that the cache depends on, and its keys if they have been asked for.
struct Entry {
    Oid relation;
    std::optional<List *> from;
    std::optional<List *> to;
};

// One invalidation of any relation in the cache discards all of it: keys are few, and each is
// shared by the entries of many partitions.
struct Cache {
    MemoryContext memory;
    HTAB *entries;
    bool is_stale;
};

Cache *cache;

void note_invalidation(Datum, Oid relation) {
    if (cache &&
        (!OidIsValid(relation) || hash_search(cache->entries, &relation, HASH_FIND, nullptr)))
        cache->is_stale = true;
}

Cache &current_cache() {
    if (cache && !cache->is_stale)
        return *cache;

    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx foreign keys", ALLOCSET_DEFAULT_SIZES);
    HASHCTL control{};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(Entry);
    control.hcxt = memory;
    auto *fresh = new (MemoryContextAlloc(memory, sizeof(Cache)))
        Cache{memory, hash_create("relations", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
              false};

    if (cache) // Our callers may still be using its keys.
        MemoryContextSetParent(cache->memory, TopTransactionContext);
    else
        CacheRegisterRelcacheCallback(note_invalidation, 0);
    MemoryContextSetParent(memory, CacheMemoryContext);
    cache = fresh;
    return *cache;
}

Entry &watch(Cache &into, Oid relation) {
    bool found;
    auto *entry = static_cast<Entry *>(hash_search(into.entries, &relation, HASH_ENTER, &found));
    if (!found)
        *entry = {relation, {}, {}};
    return *entry;
}

// A definition has the clause WHEN (may_lack_parent(NEW.tableoid, NEW.column, 'parent'::regclass)),
// and as its arguments the action on delete and the tag of the parent's column. Anything else gives
// no key. The result is in the cache's memory.
const ForeignKey *read_definition(Cache &into, const TriggerRow &trigger) {
    if (!is_definition(trigger) || !trigger.form)
        return nullptr;
    const std::optional<OnDelete> on_delete = parse_on_delete(trigger.label);
    const auto *call = reinterpret_cast<FuncExpr *>(guards::when_clause(trigger.oid));
    if (!on_delete || !call || !IsA(call, FuncExpr) ||
        !guards::is_internal_function(call->funcid, "may_lack_parent"))
        return nullptr;
    const auto *column = static_cast<Var *>(lsecond(call->args));
    const auto *table = static_cast<Const *>(lthird(call->args));
    if (!IsA(column, Var) || column->varattno <= 0 || !IsA(table, Const))
        return nullptr;
    const Oid parent = DatumGetObjectId(table->constvalue);
    if (get_rel_relkind(parent) != RELKIND_PARTITIONED_TABLE)
        return nullptr;

    watch(into, trigger.relation);
    watch(into, parent);
    const AttrNumber referenced = tagged_column(parent, trigger.form);
    return new (MemoryContextAlloc(into.memory, sizeof(ForeignKey))) ForeignKey{
        .definition = trigger.oid,
        .name = MemoryContextStrdup(into.memory, trigger.name),
        .child = {trigger.relation, column->varattno, getBaseType(column->vartype)},
        .parent = {parent, referenced,
                   referenced ? getBaseType(get_atttype(parent, referenced)) : InvalidOid},
        .on_delete = *on_delete,
        .is_known_whole = false,
        .plans = {},
    };
}

// The keys that have the relation, or a table that it is a partition of, on that side: as their
// child or as their parent. Returns a list of Use.
List *uses_of(Cache &in, Oid relation, Column ForeignKey::*side) {
    const bool as_child = side == &ForeignKey::child;
    Entry &entry = watch(in, relation);
    std::optional<List *> &known = as_child ? entry.from : entry.to;
    if (known)
        return *known;

    List *uses = NIL;
    const auto add = [&](const ForeignKey *key) {
        const AttrNumber column = (key->*side).number_in(relation);
        MemoryContext caller = MemoryContextSwitchTo(in.memory);
        uses = lappend(uses, allocate(Use{key, column}));
        MemoryContextSwitchTo(caller);
    };
    if (List *ancestors =
            get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL)
        for (const Use *use : items<Use>(uses_of(in, linitial_oid(ancestors), side)))
            add(use->key);
    List *triggers = as_child ? guards::triggers_on(relation)
                              : guards::triggers_using(RelationRelationId, relation);
    for (const TriggerRow *trigger : items<TriggerRow>(triggers))
        if (const ForeignKey *key = read_definition(in, *trigger);
            key && (key->*side).table == relation && (key->*side).number)
            add(key);
    known = uses;
    return uses;
}

template <typename Wanted>
const ForeignKey *find_own_key(Oid child, Wanted wanted) {
    for (const Use *use : items<Use>(keys_from(child)))
        if (use->key->child.table == child && wanted(*use->key))
            return use->key;
    return nullptr;
}

} // namespace

std::optional<OnDelete> parse_on_delete(const char *word) {
    for (size_t i = 0; i < on_delete_words.size(); i++)
        if (pg_strcasecmp(word, on_delete_words[i]) == 0)
            return OnDelete(i);
    return {};
}

List *keys_from(Oid relation) {
    return uses_of(current_cache(), relation, &ForeignKey::child);
}

List *keys_to(Oid relation) {
    return uses_of(current_cache(), relation, &ForeignKey::parent);
}

const ForeignKey *key_named(Oid child, const char *name) {
    return find_own_key(child, [&](const ForeignKey &key) { return strcmp(key.name, name) == 0; });
}

const ForeignKey *key_on_column(Oid child, AttrNumber column) {
    return find_own_key(child, [&](const ForeignKey &key) { return key.child.number == column; });
}

bool is_definition(const TriggerRow &trigger) {
    return trigger.type == (TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER | TRIGGER_TYPE_INSERT) &&
           !OidIsValid(trigger.parent) &&
           guards::is_internal_function(trigger.function, child_function);
}

bool is_whole(const ForeignKey &key) {
    if (!key.is_known_whole)
        key.is_known_whole = has_all_parts(key) && have_matching_types(key.child, key.parent);
    return key.is_known_whole && guard_of(key);
}

void keep_plan(const ForeignKey &key, OnDelete action, SPIPlanPtr plan) {
    MemoryContext memory = GetMemoryChunkContext(const_cast<ForeignKey *>(&key));
    auto *callback = static_cast<MemoryContextCallback *>(
        MemoryContextAlloc(memory, sizeof(MemoryContextCallback)));
    SPI_keepplan(plan);
    callback->func = [](void *kept) { SPI_freeplan(static_cast<SPIPlanPtr>(kept)); };
    callback->arg = plan;
    MemoryContextRegisterResetCallback(memory, callback);
    key.plans[size_t(action)] = plan;
}

void forget_keys() {
    note_invalidation(0, InvalidOid);
}

} // namespace uuidx::foreign_keys
