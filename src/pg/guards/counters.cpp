#include "pg/guards/counters.hpp"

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
    int64 last;
    int64 stored;                    // what the counter table says
    SubTransactionId subtransaction; // the one that changed this last
};

// One counter table in this transaction.
struct Counters {
    Guard guard;
    TupleDesc shape;
    HTAB *series;
};

struct Key {
    const Counters *counters;
    Datum *values;
    bool *nulls;
};

struct Series {
    Key key;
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

// Adds to the stored number, which is 0 for a new series, and returns the sum.
int64 add_to_stored(const Series &series, int64 amount) {
    const auto &[guard, shape, _] = *series.key.counters;
    Relation table = table_open(guard.ledger, RowExclusiveLock);
    check_shape(shape, RelationGetDescr(table));
    const char *column = quote_identifier(get_attname(guard.ledger, 1, false));
    const char *sql =
        psprintf("INSERT INTO %s AS counter SELECT ($1).* ON CONFLICT ON CONSTRAINT %s "
                 "DO UPDATE SET %s = counter.%s + excluded.%s RETURNING *",
                 sql_name(guard.ledger), sql_constraint(guard.key), column, column, column);

    series.key.values[0] = Int64GetDatum(amount);
    HeapTuple row = heap_form_tuple(shape, series.key.values, series.key.nulls);
    const Parameter parameter{shape->tdtypeid, heap_copy_tuple_as_datum(row, shape), true};
    List *rows = query_as_owner(guard.ledger, sql, parameter, shape).rows;
    table_close(table, NoLock);
    if (!rows)
        report_altered_ledger();
    bool is_null;
    return DatumGetInt64(heap_getattr(row_in(cells(rows)[0]), 1, shape, &is_null));
}

// Calls visit(series) for each series that is locked.
template <typename Visit>
void for_each_series(const Counters &counters, Visit visit) {
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, counters.series);
    while (auto *series = static_cast<Series *>(hash_seq_search(&scan)))
        if (series->count.locked)
            visit(series);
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
        for_each_series(*counters, [&](Series *series) {
            if (series->count.last != series->count.stored)
                add_to_stored(*series, series->count.last - series->count.stored);
            MemoryContextReset(scratch);
        });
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

Counters *find_counters(const Guard &guard) {
    for (const ListCell &cell : cells(all_counters))
        if (auto *counters = static_cast<Counters *>(cell.ptr_value);
            counters->guard.ledger == guard.ledger)
            return counters;
    return nullptr;
}

Counters *begin_counters(const Guard &guard, TupleDesc shape) {
    watch_transactions<at_transaction_end, at_subtransaction_end>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    HASHCTL control{};
    control.keysize = sizeof(Key);
    control.entrysize = sizeof(Series);
    control.hash = hash_series;
    control.match = series_differ;
    control.hcxt = TopTransactionContext;
    auto *counters = new (palloc(sizeof(Counters)))
        Counters{guard, CreateTupleDescCopy(shape),
                 hash_create("uuidx series", 8, &control,
                             HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT)};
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

Series *lock_series(const Guard &guard, TupleDesc shape, const LedgerRow &row) {
    Counters *counters = find_counters(guard);
    if (!counters)
        counters = begin_counters(guard, shape);
    check_shape(shape, counters->shape);

    Key key{counters, const_cast<Datum *>(row.values.data()), const_cast<bool *>(row.nulls.data())};
    auto *series = static_cast<Series *>(hash_search(counters->series, &key, HASH_FIND, nullptr));
    if (!series) {
        key = keep(counters, key);
        series = static_cast<Series *>(hash_search(counters->series, &key, HASH_ENTER, nullptr));
        series->count = {};
    }
    if (!series->count.locked) {
        // Most transactions take one number. Storing it now leaves them nothing to write back.
        const int64 stored = add_to_stored(*series, 1);
        Count &count = modify(series);
        count.locked = true;
        count.stored = stored;
        count.last = stored - 1;
    }
    return series;
}

} // namespace

int64 last_number(const Guard &guard, TupleDesc shape, const LedgerRow &row) {
    return lock_series(guard, shape, row)->count.last;
}

void count_up_to(const Guard &guard, TupleDesc shape, const LedgerRow &row, int64 number) {
    Series *series = lock_series(guard, shape, row);
    if (number > series->count.last)
        modify(series).last = number;
}

void forget_counters(const Guard &guard) {
    if (const Counters *counters = find_counters(guard))
        for_each_series(*counters, [](Series *series) { modify(series).locked = false; });
}

} // namespace uuidx::guards
