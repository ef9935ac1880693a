#include "pg/gapless/repeats.hpp"

#include "pg/gapless/rows.hpp"
#include "pg/guards/calls.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "utils/inval.h"
#include "utils/memutils.h"
}

namespace uuidx::gapless {
namespace {

// The numbers that one subtransaction has noted for one guard. A statement that runs inside an
// exception block must leave those of the outer statement alone: what it sees may be rolled back.
struct Returned {
    Counts *counts;
    SubTransactionId subtransaction;
    NumberSet numbers;
};

List *unchecked; // of Returned, in TopTransactionContext

[[noreturn]] void report_repeat(const Guard &guard, const Series &series, int64 number, int code) {
    // A trigger may have set the series from data that the writer cannot read.
    const bool names_series = !series.type->columns().empty() && caller_owns(guard.table);
    ereport(ERROR, errcode(code),
            errmsg("number %lld would be repeated in column \"%s\" of table \"%s\"",
                   static_cast<long long>(number), guards::subject_name(guard),
                   get_rel_name(guard.table)),
            names_series
                ? errdetail("Two rows of series %s have it.", series.type->describe(series.key))
                : 0);
}

// The caller has locked the series of these numbers, so each transaction that wrote one of them
// and passed this check has ended, and a new snapshot sees its rows.
void refuse_repeats(const Guard &guard, SeriesSet &all_series, const NumberSet &numbers, int code) {
    // The transaction that held a series before may have attached a partition.
    AcceptInvalidationMessages();
    List *leaves = guards::leaves_of(guard.table, AccessShareLock);
    Snapshot snapshot = guards::push_latest_snapshot();
    NumberSet seen;
    for (const ListCell &leaf : cells(leaves))
        find_numbers(guard, leaf.oid_value, numbers, snapshot, [&](SeriesKey key, int64 number) {
            Series *series = all_series.find(key);
            if (series && numbers.contains(series, number) && !seen.add(series, number))
                report_repeat(guard, *series, number, code);
        });
    seen.destroy();
    PopActiveSnapshot();
}

void discard_since(SubTransactionId subtransaction) {
    while (unchecked && items<Returned>(unchecked).back()->subtransaction >= subtransaction) {
        Returned *returned = items<Returned>(unchecked).back();
        unchecked = list_delete_last(unchecked);
        returned->numbers.destroy();
        pfree(returned);
    }
}

void at_transaction_end(XactEvent event, void *) {
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        check_returned_numbers();
    unchecked = NIL;
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId, void *) {
    if (event == SUBXACT_EVENT_ABORT_SUB)
        discard_since(ended);
}

Returned &returned_for(Counts &counts) {
    const SubTransactionId current = GetCurrentSubTransactionId();
    for (Returned *returned : items<Returned>(unchecked))
        if (returned->counts == &counts && returned->subtransaction >= current)
            return *returned;

    guards::watch_transactions<at_transaction_end, at_subtransaction_end>();
    // Keep the list in the order of subtransactions. An entry with a later id than ours is from a
    // subtransaction that has committed into ours, so both would be rolled back together.
    const SubTransactionId latest =
        unchecked ? std::max(current, items<Returned>(unchecked).back()->subtransaction) : current;
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    unchecked = lappend(unchecked, allocate(Returned{&counts, latest, NumberSet()}));
    MemoryContextSwitchTo(caller);
    return *items<Returned>(unchecked).back();
}

} // namespace

void note_returned_number(Counts &counts, Series *series, int64 number) {
    Assert(series->count.locked && number <= series->count.last);
    returned_for(counts).numbers.add(series, number);
}

void check_returned_numbers() {
    const SubTransactionId current = GetCurrentSubTransactionId();
    for (const Returned *returned : items<Returned>(unchecked))
        if (returned->subtransaction >= current)
            if (const Guard *guard = returned->counts->current_guard())
                refuse_repeats(*guard, returned->counts->series, returned->numbers,
                               ERRCODE_GENERATED_ALWAYS);
    discard_since(current);
}

void admit_rows(const Guard &guard, List *leaves) {
    Counts &counts = Counts::of(guard);
    NumberSet numbers;
    Snapshot snapshot = guards::push_latest_snapshot();
    for (const ListCell &leaf : cells(leaves))
        scan_numbers(guard, leaf.oid_value, snapshot, [&](SeriesKey key, int64 number) {
            Series *series = counts.series.find_or_add(key);
            if (!numbers.add(series, number))
                report_repeat(guard, *series, number, ERRCODE_UNIQUE_VIOLATION);
        });

    // A number beyond the count is on no other row.
    NumberSet given_before;
    numbers.for_each([&](Series *series, int64 number) {
        if (number <= counts.lock(series, Purpose::read_count))
            given_before.add(series, number);
    });
    numbers.for_each([&](Series *series, int64 number) { counts.raise(series, number); });
    PopActiveSnapshot();
    numbers.destroy();

    // If these rows are all that the table has, they have been compared with each other already.
    const bool is_whole_table = list_length(leaves) == 1 && linitial_oid(leaves) == guard.table;
    if (given_before.size() > 0 && !is_whole_table)
        refuse_repeats(guard, counts.series, given_before, ERRCODE_UNIQUE_VIOLATION);
    given_before.destroy();
}

} // namespace uuidx::gapless
