#include "pg/guards/registry.hpp"

#include "pg/guards/setup.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

Oid id_type(TupleDesc shape) {
    return TupleDescAttr(shape, Registry::id_column - 1)->atttypid;
}

// Runs a query with the ids of these claims as $1. It is called as the owner.
List *query_ids(const Registry &registry, const char *sql, List *claims,
                TupleDesc shape = nullptr) {
    // The ids are sorted, so probing for them is not the random reading that the planner fears. It
    // would rather scan the whole table for each chunk.
    set_meanwhile("random_page_cost", "0.1");
    const Parameter ids = array_of(id_type(registry.shape), claims,
                                   [&](HeapTuple claim) { return registry.id(claim); });
    return query(sql, ids, shape ? shape : registry.shape).rows;
}

// Locks the partition, and only then asks whether it still is one of ours. That waits out a
// concurrent CREATE, ATTACH, DETACH, DROP or re-enabling of its triggers, and holds off the next.
bool lock_member(const Guard &guard, Oid partition) {
    LockRelationOid(partition, RowExclusiveLock);
    return get_rel_relkind(partition) == RELKIND_RELATION && is_covered(guard, partition);
}

} // namespace

Registry Registry::open(const Guard &guard, LOCKMODE lock) {
    Relation relation = table_open(guard.ledger, lock);
    TupleDesc shape = CreateTupleDescCopy(RelationGetDescr(relation));
    if (shape->natts < partition_column || !OidIsValid(id_type(shape)) ||
        TupleDescAttr(shape, partition_column - 1)->atttypid != OIDOID)
        report_altered_ledger();

    auto *order = static_cast<SortSupport>(palloc0(sizeof(SortSupportData)));
    order->ssup_cxt = CurrentMemoryContext;
    return {guard, relation, shape, order};
}

Datum Registry::id(HeapTuple claim) const {
    bool is_null;
    const Datum value = heap_getattr(claim, id_column, shape, &is_null);
    if (is_null)
        elog(ERROR, "registry \"%s\" has a claim without an id", RelationGetRelationName(relation));
    return value;
}

Oid Registry::partition(HeapTuple claim) const {
    bool is_null;
    return DatumGetObjectId(heap_getattr(claim, partition_column, shape, &is_null));
}

int Registry::compare(HeapTuple a, HeapTuple b) const {
    // A single new id is never compared.
    if (!order->comparator) {
        order->ssup_collation = TupleDescAttr(shape, id_column - 1)->attcollation;
        MemoryContext caller = MemoryContextSwitchTo(order->ssup_cxt);
        PrepareSortSupportFromOrderingOp(
            lookup_type_cache(id_type(shape), TYPECACHE_LT_OPR)->lt_opr, order);
        MemoryContextSwitchTo(caller);
    }
    return ApplySortComparator(id(a), false, id(b), false, order);
}

bool Registry::same(HeapTuple a, HeapTuple b) const {
    for (int number = partition_column; number <= shape->natts; number++) {
        const Form_pg_attribute column = TupleDescAttr(shape, number - 1);
        bool a_is_null, b_is_null;
        const Datum in_a = heap_getattr(a, number, shape, &a_is_null);
        const Datum in_b = heap_getattr(b, number, shape, &b_is_null);
        if (a_is_null != b_is_null ||
            (!a_is_null && !datum_image_eq(in_a, in_b, column->attbyval, column->attlen)))
            return false;
    }
    return true;
}

List *Registry::sorted(List *claims) const {
    const auto by_id = [](const void *a, const void *b, void *self) {
        return static_cast<Registry *>(self)->compare(row_in(*static_cast<const ListCell *>(a)),
                                                      row_in(*static_cast<const ListCell *>(b)));
    };
    if (list_length(claims) > 1)
        qsort_arg(claims->elements, claims->length, sizeof(ListCell), by_id,
                  const_cast<Registry *>(this));
    return claims;
}

HeapTuple Registry::match(List *claims, HeapTuple wanted) const {
    const std::span all = cells(claims);
    const auto found = std::partition_point(all.begin(), all.end(), [&](const ListCell &cell) {
        return compare(row_in(cell), wanted) < 0;
    });
    return found != all.end() && compare(row_in(*found), wanted) == 0 ? row_in(*found) : nullptr;
}

// The cast turns a domain into the operator's own type, so that no other operator can match better.
const char *Registry::sql_among_ids(const char *column) const {
    const Oid type = id_type(shape);
    const Oid equality = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
    HeapTuple tuple = SearchSysCacheCopy1(OPEROID, ObjectIdGetDatum(equality));
    const auto *op = reinterpret_cast<Form_pg_operator>(GETSTRUCT(tuple));
    const char *name = sql_type(IsPolymorphicType(op->oprleft) ? type : op->oprleft);
    return psprintf("%s::%s OPERATOR(%s.%s) ANY ($1::%s[])", column, name,
                    quote_identifier(get_namespace_name(op->oprnamespace)), NameStr(op->oprname),
                    name);
}

const char *Registry::sql_id() const {
    return quote_identifier(NameStr(TupleDescAttr(shape, id_column - 1)->attname));
}

List *Registry::read(List *claims, const char *suffix) const {
    const char *sql = psprintf("SELECT * FROM ONLY %s WHERE %s %s", sql_name(guard.ledger),
                               sql_among_ids(sql_id()), suffix);
    return sorted(as_owner(guard.ledger, [&] { return query_ids(*this, sql, claims); }));
}

void Registry::remove(List *claims) const {
    const char *sql =
        psprintf("DELETE FROM ONLY %s WHERE %s", sql_name(guard.ledger), sql_among_ids(sql_id()));
    as_owner(guard.ledger, [&] { return query_ids(*this, sql, claims); });
}

uint64 Registry::write(List *claims, Existing existing) const {
    const char *action = "NOTHING";
    if (existing != Existing::skip) {
        action = "UPDATE SET";
        for (int i = partition_column - 1; i < shape->natts; i++) {
            const char *column = quote_identifier(NameStr(TupleDescAttr(shape, i)->attname));
            action = psprintf("%s%s %s = excluded.%s", action, i >= partition_column ? "," : "",
                              column, column);
        }
    }
    const char *sql =
        psprintf("INSERT INTO %s SELECT * FROM unnest($1) ON CONFLICT ON CONSTRAINT %s DO %s%s",
                 sql_name(guard.ledger), sql_constraint(guard.key), action,
                 existing == Existing::lock ? " WHERE false" : "");
    return query_as_owner(guard.ledger, sql, ledger_rows(claims, shape)).processed;
}

const char *Registry::sql_rows(Oid partition, Condition condition) const {
    Relation opened = table_open(partition, AccessShareLock);
    const std::span subjects = cells(subjects_of(opened, guard.label()));
    const char *column = sql_subject(opened, subjects.front());
    const char *columns = psprintf("%s, '%u'::oid", column, partition);
    for (const ListCell &key : subjects.subspan(1))
        columns = psprintf("%s, %s", columns, sql_subject(opened, key));
    table_close(opened, NoLock);

    const char *table = sql_name(partition);
    const char *where =
        condition == Condition::among_ids ? sql_among_ids(column)
        : condition == Condition::all
            ? psprintf("%s IS DISTINCT FROM NULL", column)
            : psprintf("EXISTS (SELECT FROM (SELECT %s AS repeated FROM ONLY %s "
                       "GROUP BY 1 HAVING count(*) > 1) AS ids WHERE %s)",
                       column, table,
                       sql_equals(psprintf("checked.%s", column), id_type(shape), "ids.repeated"));
    return psprintf("SELECT %s FROM ONLY %s AS checked WHERE %s", columns, table, where);
}

List *Registry::find_addresses(Oid partition, List *claims, TupleDesc one_tid) const {
    return as_owner(partition, [&] {
        const char *sql = psprintf("SELECT ctid FROM ONLY %s WHERE %s", sql_name(partition),
                                   sql_among_ids(quote_identifier(column_name(guard, partition))));
        return query_ids(*this, sql, claims, one_tid);
    });
}

List *Registry::find_rows(List *claims, const char *suffix) const {
    List *rows = NIL;
    const auto search = [&](Oid partition, List *wanted) {
        List *found = as_owner(partition, [&] {
            const char *sql = psprintf("%s %s", sql_rows(partition, Condition::among_ids), suffix);
            return query_ids(*this, sql, wanted);
        });
        rows = list_concat(rows, found);
    };
    // There is no event trigger there to mend the partitions' OIDs after a restore.
    if (yugabyte::running()) {
        for (const ListCell &leaf : cells(leaves_of(guard.table)))
            search(leaf.oid_value, claims);
        return sorted(rows);
    }

    const std::span places = cells(list_copy(claims));
    const auto partition_in = [&](const ListCell &cell) { return partition(row_in(cell)); };
    std::sort(places.begin(), places.end(),
              [&](auto &a, auto &b) { return partition_in(a) < partition_in(b); });
    for (auto next = places.begin(); next != places.end();) {
        const Oid place = partition_in(*next);
        List *wanted = NIL;
        for (; next != places.end() && partition_in(*next) == place; ++next)
            wanted = lappend(wanted, row_in(*next));
        if (lock_member(guard, place))
            search(place, wanted);
    }
    return sorted(rows);
}

} // namespace uuidx::guards
