#include "pg/global_unique/check.hpp"

#include "pg/global_unique/report.hpp"

extern "C" {
#include "storage/lmgr.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

constexpr int duplicates_shown = 5;

// The rows of some leaves in the order of the registry. Rows with equal keys are neighbours.
class SortedRows {
public:
    uint64 count = 0;

    SortedRows(const Guard &guard, List *leaves, Snapshot snapshot)
        : guard_(guard), key_(key_of(guard)), shape_(key_.row_shape(true)) {
        begin_sort();
        for (const ListCell &leaf : cells(leaves))
            if (const Guard *on_leaf = guard_on(leaf.oid_value, guard))
                add_leaf(*on_leaf, snapshot);
        tuplesort_performsort(sort_);
        taken_ = MakeSingleTupleTableSlot(shape_, &TTSOpsMinimalTuple);
        next_ = MakeSingleTupleTableSlot(shape_, &TTSOpsMinimalTuple);
        advance();
    }

    void end() {
        if (sort_)
            tuplesort_end(sort_);
        sort_ = nullptr;
    }

    bool is_empty() const { return TTS_EMPTY(next_); }

    // The order of the next row's stored key and that one.
    int compare_next(const Datum *stored) const {
        for (int i = 0; i < key_.count(); i++)
            if (const int sign = ApplySortComparator(next_->tts_values[columns_[i] - 1], false,
                                                     stored[i], false, &orders_[i]))
                return sign;
        return 0;
    }

    // Moves on to the next row, which leaf(), key() and stored() then describe.
    void take() {
        advance();
        if (is_repeated())
            report();
    }

    Oid leaf() const { return DatumGetObjectId(taken_->tts_values[key_.count()]); }
    const Datum *key() const { return taken_->tts_values; }
    const Datum *stored() const { return stored_.data(); }

private:
    const Guard &guard_;
    const Key &key_;
    TupleDesc shape_;
    Tuplesortstate *sort_;
    // The sort's columns: each part as it is stored, and then those that are hashed as they are.
    std::array<AttrNumber, 2 * INDEX_MAX_KEYS> columns_;
    SortSupport orders_;
    TupleTableSlot *taken_, *next_;
    std::array<Datum, INDEX_MAX_KEYS> stored_;

    void begin_sort() {
        std::array<Oid, 2 * INDEX_MAX_KEYS> operators, collations;
        std::array<bool, 2 * INDEX_MAX_KEYS> nulls_first{};
        int count = 0;
        const auto sort_by = [&](int position, Oid type, Oid collation) {
            columns_[count] = AttrNumber(position + 1);
            operators[count] = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
            collations[count++] = collation;
        };
        orders_ = static_cast<SortSupport>(palloc0(sizeof(SortSupportData) * key_.count()));
        for (int i = 0, encoded = key_.count() + 1; i < key_.count(); i++) {
            const KeyPart &part = key_.parts[i];
            sort_by(part.encoding == Encoding::plain ? i : encoded++, part.stored_type,
                    part.stored_collation);
            orders_[i].ssup_cxt = CurrentMemoryContext;
            orders_[i].ssup_collation = part.stored_collation;
            PrepareSortSupportFromOrderingOp(operators[i], &orders_[i]);
        }
        for (int i = 0; i < key_.count(); i++)
            if (key_.parts[i].encoding == Encoding::hash)
                sort_by(i, key_.parts[i].type, key_.parts[i].collation);
        sort_ = tuplesort_begin_heap(shape_, count, columns_.data(), operators.data(),
                                     collations.data(), nulls_first.data(), maintenance_work_mem,
                                     nullptr, TUPLESORT_NONE);
    }

    void add_leaf(const Guard &on_leaf, Snapshot snapshot) {
        TupleTableSlot *slot = MakeSingleTupleTableSlot(shape_, &TTSOpsVirtual);
        std::fill_n(slot->tts_isnull, shape_->natts, false);
        key_selection(on_leaf)->scan(snapshot, [&](const Row &row) {
            if (row.values.has_null(key_.count()))
                return;
            ExecClearTuple(slot);
            key_.encode(row.values.datums, stored_.data());
            for (int i = 0; i < key_.count(); i++) {
                slot->tts_values[i] = row.values.datums[i];
                slot->tts_values[columns_[i] - 1] = stored_[i];
            }
            slot->tts_values[key_.count()] = ObjectIdGetDatum(on_leaf.relation);
            tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(slot));
            count++;
        });
        ExecDropSingleTupleTableSlot(slot);
    }

    void advance() {
        CHECK_FOR_INTERRUPTS();
        std::swap(taken_, next_);
        MemoryContext caller = MemoryContextSwitchTo(next_->tts_mcxt);
        if (tuplesort_gettupleslot(sort_, true, true, next_, nullptr))
            slot_getallattrs(next_);
        MemoryContextSwitchTo(caller);
        for (int i = 0; i < key_.count(); i++)
            stored_[i] = taken_->tts_values[columns_[i] - 1];
    }

    bool is_repeated() const {
        return !is_empty() && compare_next(stored()) == 0 &&
               (key_.is_exact || key_.compare(key(), next_->tts_values) == 0);
    }

    [[noreturn]] void report() {
        List *notes = NIL;
        for (bool was_repeated = false; !is_empty() && list_length(notes) < duplicates_shown;
             advance()) {
            if (is_repeated() && !was_repeated)
                notes = lappend(notes, make_note(guard_, leaf(), key()));
            was_repeated = is_repeated();
        }
        report_duplicates(guard_, notes, Claimant::checker);
    }
};

// Collects rows, and claims their keys a chunk at a time.
class Claims {
public:
    uint64 written = 0;

    Claims(const Guard &guard, Claimant claimant)
        : guard_(guard), claimant_(claimant),
          memory_(AllocSetContextCreate(CurrentMemoryContext, "uuidx claims",
                                        ALLOCSET_DEFAULT_SIZES)) {}

    void add(const SortedRows &rows) {
        MemoryContext caller = MemoryContextSwitchTo(memory_);
        notes_ = lappend(notes_, make_note(guard_, rows.leaf(), rows.key()));
        MemoryContextSwitchTo(caller);
        if (MemoryContextMemAllocated(memory_, false) >= work_mem * size_t{1024} / 4)
            flush();
    }

    void flush() {
        MemoryContext caller = MemoryContextSwitchTo(memory_);
        written += claim_all(guard_, notes_, claimant_);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(memory_);
        notes_ = NIL;
    }

private:
    const Guard &guard_;
    Claimant claimant_;
    MemoryContext memory_;
    List *notes_ = NIL;
};

// Takes the rows that share the next stored key, and returns what their claim should say.
template <typename Visit>
Oid take_group(SortedRows *rows, Visit visit) {
    rows->take();
    Oid place = rows->leaf();
    for (visit(); !rows->is_empty() && rows->compare_next(rows->stored()) == 0; visit()) {
        rows->take();
        if (rows->leaf() != place)
            place = place::anywhere;
    }
    return place;
}

// Calls work(rows, snapshot) in a memory context that is then deleted.
template <typename Work>
void with_sorted_rows(const Guard &guard, List *leaves, Work work) {
    for (const ListCell &leaf : cells(leaves))
        LockRelationOid(leaf.oid_value, AccessShareLock);
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx check", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    Snapshot snapshot = RegisterSnapshot(push_latest_snapshot());
    PopActiveSnapshot();
    SortedRows rows(guard, leaves, snapshot);
    work(rows, snapshot);
    rows.end();
    UnregisterSnapshot(snapshot);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
}

} // namespace

void fill_registry(const Guard &guard, List *leaves) {
    with_sorted_rows(guard, leaves, [&](SortedRows &rows, Snapshot) {
        Ledger{guard}.load([&](Values *key, Datum *value) {
            // Building the registry's index takes maintenance_work_mem too.
            if (rows.is_empty()) {
                rows.end();
                return false;
            }
            *value = ObjectIdGetDatum(take_group(&rows, [] {}));
            *key = {rows.stored(), nullptr};
            return true;
        });
    });
}

void claim_leaves(const Guard &guard, List *leaves) {
    with_sorted_rows(guard, leaves, [&](SortedRows &rows, Snapshot) {
        Claims claims(guard, Claimant::checker);
        while (!rows.is_empty())
            take_group(&rows, [&] { claims.add(rows); });
        claims.flush();
    });
}

// Rows and claims are read under one snapshot. A writer that has added a row since then has also
// replaced its claim, so that the replacing and removing here fail, as they should.
Tally verify_registry(const Guard &guard) {
    LockRelationOid(guard.ledger, RowExclusiveLock);
    Tally tally{};
    with_sorted_rows(guard, leaves_of(guard.table), [&](SortedRows &rows, Snapshot snapshot) {
        const Ledger registry{guard};
        Claims claims(guard, Claimant::verifier);
        const auto claim_rows_before = [&](const Datum *stored) {
            while (!rows.is_empty() && (!stored || rows.compare_next(stored) < 0))
                take_group(&rows, [&] { claims.add(rows); });
        };
        registry.scan(snapshot, [&](Values key, const Entry &claim) {
            if (key.has_null(key_of(guard).count()))
                return;
            claim_rows_before(key.datums);
            if (rows.is_empty() || rows.compare_next(key.datums) > 0) {
                tally.purged += registry.remove(key, claim);
                return;
            }
            const Oid claimed = DatumGetObjectId(claim.value);
            const Oid place = take_group(&rows, [&] {
                if (rows.leaf() != claimed && !is_anywhere(claimed))
                    claims.add(rows);
            });
            if (is_anywhere(claimed) && place != claimed)
                registry.replace(key, claim, ObjectIdGetDatum(place));
        });
        claim_rows_before(nullptr);
        claims.flush();
        tally.rows = rows.count;
        tally.repaired = claims.written;
    });
    // The SQL path overlooks a write that left a claim as it was, and YugabyteDB's table locks do
    // not keep writers out. We now hold each claim that we changed, so a second look is final.
    if (uses_sql())
        claim_leaves(guard, leaves_of(guard.table));
    return tally;
}

} // namespace uuidx::guards
