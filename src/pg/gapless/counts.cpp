#include "pg/gapless/counts.hpp"

#include "pg/guards/calls.hpp"

extern "C" {
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
}

namespace uuidx::gapless {
namespace {

using guards::Entry;
using guards::Ledger;

// A count from before a subtransaction changed it.
struct Undo {
    Series *series;
    Count count;
    SubTransactionId subtransaction;
};

// Both are in TopTransactionContext.
List *all_counts;
List *undo_log;

// The series' count, for the caller to change. Saves the old one in case a subtransaction rolls
// back.
Count &modify(Series *series) {
    const SubTransactionId current = GetCurrentSubTransactionId();
    if (current != TopSubTransactionId && series->count.changed_in < current) {
        MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
        undo_log = lappend(undo_log, allocate(Undo{series, series->count, current}));
        MemoryContextSwitchTo(caller);
        series->count.changed_in = current;
    }
    return series->count;
}

// Where this session last saw the series' row of the counter table. This is only a hint: several
// series may share a slot.
ItemPointerData *hint_for(const Guard &guard, const Series &series) {
    static std::array<ItemPointerData, 4096> hints;
    return &hints[hash_combine(guard.ledger, series.type->hash(series.key)) % hints.size()];
}

// Replaces the stored count, which is 0 for a new series, by change(count), unless that is nullopt.
// Waits for a transaction that holds the series. Returns the count that it found.
template <typename Change>
int64 change_stored_count(const Ledger &ledger, const Series &series, Change change) {
    const CounterKey key(series);

    // New series come in runs, as at the start of a year or in a bulk load. Within such a run, try
    // the insertion first. That saves a search of the index, or at worst leaves one dead row.
    static int new_in_a_row;
    if (new_in_a_row >= 3)
        if (const std::optional<int64> first = change(0);
            first && ledger.insert(key.values(), Int64GetDatum(*first)))
            return 0;

    int64 found = 0;
    ledger.change(key.values(), hint_for(ledger.guard, series),
                  [&](const std::optional<Entry> &entry) -> std::optional<Datum> {
                      new_in_a_row = entry ? 0 : new_in_a_row + 1;
                      found = entry ? DatumGetInt64(entry->value) : 0;
                      const std::optional<int64> changed = change(found);
                      return changed ? std::optional(Int64GetDatum(*changed)) : std::nullopt;
                  });
    return found;
}

bool needs_storing(const Series *series) {
    return series->count.last != series->count.stored;
}

void at_transaction_end(XactEvent event, void *) {
    if ((event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) && !guards::uses_sql())
        for (Counts *counts : items<Counts>(all_counts))
            counts->store();
    else
        all_counts = undo_log = NIL;
}

// The rollback also undoes the subtransaction's writes to the counter table, and so its locks.
void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId, void *) {
    while (event == SUBXACT_EVENT_ABORT_SUB && undo_log &&
           static_cast<Undo *>(llast(undo_log))->subtransaction >= ended) {
        auto *undo = static_cast<Undo *>(llast(undo_log));
        undo->series->count = undo->count;
        undo_log = list_delete_last(undo_log);
        pfree(undo);
    }
}

} // namespace

Counts *Counts::existing(const Guard &guard) {
    for (Counts *counts : items<Counts>(all_counts))
        if (counts->guard_->ledger == guard.ledger) {
            counts->guard_ = &guard;
            return counts;
        }
    return nullptr;
}

Counts &Counts::of(const Guard &guard) {
    if (Counts *counts = existing(guard))
        return *counts;
    guards::watch_transactions<at_transaction_end, at_subtransaction_end>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    auto *counts = new (palloc(sizeof(Counts))) Counts(guard);
    all_counts = lappend(all_counts, counts);
    MemoryContextSwitchTo(caller);
    return *counts;
}

const Guard *Counts::current_guard() const {
    const Guard *guard = guards::find_guard(guard_->table, guard_->label);
    return guard && guard->ledger == guard_->ledger && guard->state == guards::State::whole
               ? guard
               : nullptr;
}

int64 Counts::lock(Series *series, Purpose purpose) {
    // YugabyteDB undoes a statement that meets a conflict and runs it again, and calls no callback.
    // So on the SQL path only the counter table knows whether we hold the series, and its count.
    if (series->count.locked && !guards::uses_sql())
        return series->count.last;

    // Most transactions take one number. Storing that number at once leaves them nothing to write
    // at commit. If the row is skipped, the commit lowers the count again. A subscriber never
    // lowers a count, so a published counter table is not written ahead.
    const Ledger ledger{*guard_};
    const bool ahead =
        purpose == Purpose::give_number && !guards::uses_sql() && !ledger.is_published();
    int64 stored;
    const int64 found = change_stored_count(ledger, *series, [&](int64 count) {
        return stored = ahead && count < PG_INT64_MAX ? count + 1 : count;
    });

    Count &count = modify(series);
    count.locked = true;
    count.stored = stored;
    count.last = guards::uses_sql() ? found : std::max(count.last, found);
    return count.last;
}

void Counts::raise(Series *series, int64 number) {
    if (number > series->count.last)
        modify(series).last = number;
}

// A series that we have not locked may have been taken further by others, and is not set back.
void Counts::store(Series *series) {
    if (!needs_storing(series))
        return;
    Count &count = modify(series);
    change_stored_count(Ledger{*guard_}, *series, [&](int64 found) {
        return count.locked || found < count.last ? std::optional(count.last) : std::nullopt;
    });
    count.stored = count.last;
}

void Counts::store() {
    List *changed = NIL;
    for (Series *one : items<Series>(series.all()))
        if (needs_storing(one))
            changed = lappend(changed, one);
    const Guard *guard = changed ? current_guard() : nullptr;
    if (!guard)
        return;
    guard_ = guard;
    LockRelationOid(guard->ledger, RowExclusiveLock);
    list_sort(changed, [](const ListCell *a, const ListCell *b) {
        return compare_series(*static_cast<Series *>(a->ptr_value),
                              *static_cast<Series *>(b->ptr_value));
    });

    guards::push_latest_snapshot();
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx counts", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    for (Series *one : items<Series>(changed)) {
        store(one);
        MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    PopActiveSnapshot();
    list_free(changed);
}

void Counts::forget() {
    for (Series *one : items<Series>(series.all())) {
        Count &count = modify(one);
        count = {.locked = false, .last = 0, .stored = 0, .changed_in = count.changed_in};
    }
}

} // namespace uuidx::gapless
