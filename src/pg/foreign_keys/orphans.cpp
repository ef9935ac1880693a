#include "pg/foreign_keys/orphans.hpp"

#include "pg/foreign_keys/children.hpp"
#include "pg/foreign_keys/parents.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/global_unique/key.hpp"

extern "C" {
#include "catalog/pg_collation.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"
}

namespace uuidx::foreign_keys {
namespace {

// Looking one id up costs about as much as reading and sorting this many.
constexpr uint64 lookup_cost = 10;

// The values that some leaves of either table have, in order and in the child column's type. Values
// that this type can't hold are left out.
class SortedValues {
public:
    std::optional<Datum> current;

    SortedValues(const ForeignKey &key, const Column &column, List *leaves, Snapshot snapshot)
        : type_(lookup_type_cache(key.child.type, TYPECACHE_LT_OPR)) {
        // Any order will do that keeps equal values together.
        const Oid collation = collation_of(key.child);
        order_.ssup_cxt = CurrentMemoryContext;
        order_.ssup_collation = OidIsValid(collation) && get_collation_isdeterministic(collation)
                                    ? C_COLLATION_OID
                                    : collation;
        PrepareSortSupportFromOrderingOp(type_->lt_opr, &order_);
        sort_ =
            tuplesort_begin_datum(key.child.type, type_->lt_opr, order_.ssup_collation, false,
                                  std::max(maintenance_work_mem / 2, 64), nullptr, TUPLESORT_NONE);
        for (const ListCell &leaf : cells(leaves))
            scan_column(column, leaf.oid_value, snapshot, [&](Datum value) {
                if (const std::optional<Datum> converted = convert(value, column, key.child))
                    tuplesort_putdatum(sort_, *converted, false);
            });
        tuplesort_performsort(sort_);
        current = fetch();
    }

    // Goes on to the next different value.
    void advance() {
        for (bool repeats = true; current && repeats;) {
            CHECK_FOR_INTERRUPTS();
            const std::optional<Datum> next = fetch();
            repeats = next && compare_with(*next) == 0;
            if (!type_->typbyval)
                pfree(DatumGetPointer(*current));
            current = next;
        }
    }

    // Goes on to the first value that is not below this one, and says whether they are equal.
    bool advance_to(Datum wanted) {
        while (current && compare_with(wanted) < 0)
            advance();
        return current && compare_with(wanted) == 0;
    }

    // The current value stays in the memory context that it was fetched in.
    void close() { tuplesort_end(sort_); }

private:
    const TypeCacheEntry *type_;
    SortSupportData order_{};
    Tuplesortstate *sort_;

    int compare_with(Datum other) { return order_.comparator(current.value_or(0), other, &order_); }

    std::optional<Datum> fetch() {
        Datum value;
        bool is_null;
#if PG_VERSION_NUM >= 160000
        const bool found = tuplesort_getdatum(sort_, true, true, &value, &is_null, nullptr);
#else
        const bool found = tuplesort_getdatum(sort_, true, &value, &is_null, nullptr);
#endif
        return found ? std::optional(value) : std::nullopt;
    }
};

uint64 blocks_in(List *leaves) {
    uint64 blocks = 0;
    for (const ListCell &cell : cells(leaves)) {
        Relation leaf = table_open(cell.oid_value, NoLock);
        blocks += RelationGetNumberOfBlocks(leaf);
        table_close(leaf, NoLock);
    }
    return blocks;
}

// These two functions advance `values` to the first one that has no parent, or else to the end.

void merge_with_parents(const ForeignKey &key, SortedValues &values, List *leaves,
                        Snapshot snapshot) {
    SortedValues ids(key, key.parent, leaves, snapshot);
    while (values.current && ids.advance_to(*values.current))
        values.advance();
    ids.close();
}

void look_up_parents(const ForeignKey &key, SortedValues &values, Snapshot snapshot) {
    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx row", ALLOCSET_DEFAULT_SIZES);
    for (; values.current; values.advance()) {
        MemoryContext caller = MemoryContextSwitchTo(per_row);
        const std::optional<Datum> id = convert(*values.current, key.child, key.parent);
        const bool found = id && has_parent(key, *id, snapshot);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(per_row);
        if (!found)
            break;
    }
    MemoryContextDelete(per_row);
}

} // namespace

std::optional<Datum> find_orphan(const ForeignKey &key, List *leaves) {
    const uint64 child_blocks = blocks_in(leaves);
    if (child_blocks == 0)
        return {};
    List *parent_leaves = guards::leaves_of(key.parent.table, AccessShareLock);
    const guards::Guard *guard = guard_of(key);
    Snapshot snapshot = guards::push_latest_snapshot();
    SortedValues values(key, key.child, leaves, snapshot);
    if (guard && blocks_in(parent_leaves) > lookup_cost * child_blocks &&
        !OidIsValid(unindexed_leaf(*guard)))
        look_up_parents(key, values, snapshot);
    else
        merge_with_parents(key, values, parent_leaves, snapshot);
    values.close();
    PopActiveSnapshot();
    return values.current;
}

Oid unindexed_leaf(const guards::Guard &guard) {
    for (const ListCell &leaf : cells(guards::leaves_of(guard.table, AccessShareLock)))
        if (const guards::Guard *on_leaf = guards::guard_on(leaf.oid_value, guard);
            on_leaf && !guards::key_selection(*on_leaf)->is_indexed())
            return leaf.oid_value;
    return InvalidOid;
}

} // namespace uuidx::foreign_keys
