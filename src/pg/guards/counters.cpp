#include "pg/guards/counters.hpp"

#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

constexpr int first_series_column = 2;

struct Count {
    bool locked;
    int64 last;   // until the series is locked, only the least that it must come to
    int64 stored; // what the counter table says
    SubTransactionId subtransaction; // the one that changed this last
};

// One counter table in this transaction.
struct Counters {
    Guard guard;
    TupleDesc shape;
    HTAB *series;
    List *updates; // of Updating, by trigger depth
};

struct Key {
    const Counters *counters;
    Datum *values;
    bool *nulls;
};

struct Series {
    Key key; // first, as the hash table wants it
    Count count;
};

// A count from before a subtransaction changed it.
struct Undo {
    Series *series;
    Count count;
    SubTransactionId subtransaction;
};

// All in TopTransactionContext.
List *all_counters;
List *undo_log;

// Series are compared as their types do, like the counter table's index: 1.0 is 1.00.
template <typename Visit>
void for_each_column(const Key &key, Visit visit) {
    TupleDesc shape = key.counters->shape;
    for (int i = first_series_column; i < shape->natts; i++) {
        const Form_pg_attribute column = TupleDescAttr(shape, i);
        visit(i, column->attcollation,
              lookup_type_cache(column->atttypid,
                                TYPECACHE_HASH_PROC_FINFO | TYPECACHE_EQ_OPR_FINFO));
    }
}

uint32 hash_series(const void *pointer, Size) {
    const Key &key = *static_cast<const Key *>(pointer);
    uint32 hash = 0;
    for_each_column(key, [&](int i, Oid collation, TypeCacheEntry *type) {
        if (!key.nulls[i])
            hash = hash_combine(hash, DatumGetUInt32(FunctionCall1Coll(&type->hash_proc_finfo,
                                                                       collation, key.values[i])));
    });
    return hash;
}

int series_differ(const void *left, const void *right, Size) {
    const Key &a = *static_cast<const Key *>(left);
    const Key &b = *static_cast<const Key *>(right);
    bool same = true;
    for_each_column(a, [&](int i, Oid collation, TypeCacheEntry *type) {
        same = same && a.nulls[i] == b.nulls[i] &&
               (a.nulls[i] || DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, collation,
                                                             a.values[i], b.values[i])));
    });
    return !same;
}

HeapTuple row_of(const Series &series, int64 number) {
    series.key.values[0] = Int64GetDatum(number);
    return heap_form_tuple(series.key.counters->shape, series.key.values, series.key.nulls);
}

// Inserts the rows. Where a series exists, it adds the row's number to the stored one, or else 1.
// Returns the outcome for the first.
enum class Add { own_number, one };

int64 upsert(const Counters &counters, List *rows, Add add) {
    const Guard &guard = counters.guard;
    Relation table = table_open(guard.ledger, RowExclusiveLock);
    check_shape(counters.shape, RelationGetDescr(table));
    const char *column = quote_identifier(get_attname(guard.ledger, 1, false));
    const char *sql =
        psprintf("INSERT INTO %s AS counter SELECT * FROM unnest($1) "
                 "ON CONFLICT ON CONSTRAINT %s DO UPDATE SET %s = counter.%s + %s RETURNING *",
                 sql_name(guard.ledger), sql_constraint(guard.key), column, column,
                 add == Add::one ? "1" : psprintf("excluded.%s", column));
    rows =
        query_as_owner(guard.ledger, sql, ledger_rows(rows, counters.shape), counters.shape).rows;
    table_close(table, NoLock);
    if (!rows)
        report_altered_ledger();
    bool is_null;
    return DatumGetInt64(heap_getattr(row_in(cells(rows)[0]), 1, counters.shape, &is_null));
}

// The series in an order that all sessions agree on, for locking them.
List *all_series(const Counters &counters) {
    List *all = NIL;
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, counters.series);
    while (void *series = hash_seq_search(&scan))
        all = lappend(all, series);
    list_sort(all, [](const ListCell *a, const ListCell *b) {
        const uint32 left = hash_series(a->ptr_value, 0), right = hash_series(b->ptr_value, 0);
        return (left > right) - (left < right);
    });
    return all;
}

// The series' count, for changing.
Count &modify(Series *series) {
    const SubTransactionId current = GetCurrentSubTransactionId();
    if (current != TopSubTransactionId && series->count.subtransaction < current) {
        MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
        undo_log =
            lappend(undo_log, new (palloc(sizeof(Undo))) Undo{series, series->count, current});
        MemoryContextSwitchTo(caller);
        series->count.subtransaction = current;
    }
    return series->count;
}

// YugabyteDB has committed by the time that it calls the pre-commit callbacks.
bool writes_through() {
    return yugabyte::running();
}

void lock(Series *series) {
    if (series->count.locked)
        return;
    // Most transactions take one number. Storing it now leaves them nothing to write back. A new
    // series is not stored ahead, because a subscriber believes the rows that are inserted.
    const int64 stored = upsert(*series->key.counters, list_make1(row_of(*series, 0)),
                                writes_through() ? Add::own_number : Add::one);
    Count &count = modify(series);
    count.locked = true;
    count.stored = stored;
    count.last = std::max(count.last, writes_through() ? stored : stored - 1);
}

void store(const Counters &counters, std::span<ListCell> some_series) {
    List *rows = NIL;
    for (const ListCell &cell : some_series) {
        auto *series = static_cast<Series *>(cell.ptr_value);
        if (series->count.last > 0)
            lock(series);
        if (series->count.last == series->count.stored)
            continue;
        Count &count = modify(series);
        rows = lappend(rows, row_of(*series, count.last - count.stored));
        count.stored = count.last;
    }
    if (rows)
        upsert(counters, rows, Add::own_number);
}

void write_back() {
    // SET TRANSACTION READ ONLY may have come after the inserts. The transaction is ending anyway.
    XactReadOnly = false;
    PushActiveSnapshot(GetTransactionSnapshot());
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx counters", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    for (int i = 0; i < list_length(all_counters); i++) {
        const auto *counters = static_cast<Counters *>(list_nth(all_counters, i));
        if (get_rel_relkind(counters->guard.ledger) != RELKIND_RELATION)
            continue; // dropped since
        MemoryContextSwitchTo(caller);
        for (std::span left = cells(all_series(*counters)); !left.empty();) {
            const size_t count = std::min<size_t>(left.size(), 1000);
            MemoryContextSwitchTo(scratch);
            store(*counters, left.first(count));
            left = left.subspan(count);
            MemoryContextReset(scratch);
        }
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    PopActiveSnapshot();
}

void at_transaction_end(XactEvent event, void *) {
    if (all_counters && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
        write_back();
    all_counters = undo_log = NIL;
}

// A rollback also releases the row locks that were taken since the savepoint.
void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId, void *) {
    while (event == SUBXACT_EVENT_ABORT_SUB && undo_log &&
           static_cast<Undo *>(llast(undo_log))->subtransaction >= ended) {
        auto *undo = static_cast<Undo *>(llast(undo_log));
        undo->series->count = undo->count;
        undo_log = list_delete_last(undo_log);
        pfree(undo);
    }
}

Counters *find_counters(const Guard &guard) {
    for (const ListCell &cell : cells(all_counters))
        if (auto *counters = static_cast<Counters *>(cell.ptr_value);
            counters->guard.ledger == guard.ledger)
            return counters;
    return nullptr;
}

Counters *counters_of(const Guard &guard, TupleDesc shape) {
    if (Counters *counters = find_counters(guard))
        return counters;

    for (int i = first_series_column; i < shape->natts; i++)
        check_series_type(TupleDescAttr(shape, i)->atttypid);
    watch_transactions<at_transaction_end, at_subtransaction_end>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    HASHCTL control{};
    control.keysize = sizeof(Key);
    control.entrysize = sizeof(Series);
    control.hash = hash_series;
    control.match = series_differ;
    control.hcxt = TopTransactionContext;
    auto *counters = new (palloc(sizeof(Counters)))
        Counters{guard,
                 CreateTupleDescCopy(shape),
                 hash_create("uuidx series", 8, &control,
                             HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT),
                 {}};
    all_counters = lappend(all_counters, counters);
    MemoryContextSwitchTo(caller);
    return counters;
}

Key keep(const Counters *counters, const Key &key) {
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    TupleDesc shape = counters->shape;
    const Key kept{counters, static_cast<Datum *>(palloc(sizeof(Datum) * shape->natts)),
                   static_cast<bool *>(palloc0(sizeof(bool) * shape->natts))};
    kept.values[1] = BoolGetDatum(true);
    for (int i = first_series_column; i < shape->natts; i++) {
        const Form_pg_attribute column = TupleDescAttr(shape, i);
        kept.nulls[i] = key.nulls[i];
        kept.values[i] =
            key.nulls[i] ? 0 : datumCopy(key.values[i], column->attbyval, column->attlen);
    }
    MemoryContextSwitchTo(caller);
    return kept;
}

Series *find_series(const Guard &guard, TupleDesc shape, const LedgerRow &row) {
    Counters *counters = counters_of(guard, shape);
    check_shape(shape, counters->shape);

    Key key{counters, const_cast<Datum *>(row.values.data()), const_cast<bool *>(row.nulls.data())};
    auto *series = static_cast<Series *>(hash_search(counters->series, &key, HASH_FIND, nullptr));
    if (!series) {
        key = keep(counters, key);
        series = static_cast<Series *>(hash_search(counters->series, &key, HASH_ENTER, nullptr));
        series->count = {};
    }
    return series;
}

} // namespace

void check_series_type(Oid type) {
    if (!OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a column of type %s cannot be part of a series", format_type_be(type)),
                errdetail("It takes a type that has a default hash operator class."));
}

int64 last_number(const Guard &guard, TupleDesc shape, const LedgerRow &row) {
    Series *series = find_series(guard, shape, row);
    lock(series);
    return series->count.last;
}

void count_up_to(const Guard &guard, TupleDesc shape, const LedgerRow &row, int64 number) {
    Series *series = find_series(guard, shape, row);
    if (number > series->count.last)
        modify(series).last = number;
    if (writes_through())
        store(*series->key.counters, cells(list_make1(series)));
}

Updating &updating(const Guard &guard, TupleDesc shape, int trigger_depth) {
    List *&updates = counters_of(guard, shape)->updates;
    while (list_length(updates) <= trigger_depth) {
        MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
        updates = lappend(updates, palloc0(sizeof(Updating)));
        MemoryContextSwitchTo(caller);
    }
    return *static_cast<Updating *>(list_nth(updates, trigger_depth));
}

void forget_counters(const Guard &guard) {
    const Counters *counters = find_counters(guard);
    for (const ListCell &series : cells(counters ? all_series(*counters) : NIL)) {
        Count &count = modify(static_cast<Series *>(series.ptr_value));
        count = {false, 0, 0, count.subtransaction};
    }
}

} // namespace uuidx::guards
