// Taking claims, and deciding what is a duplicate.
#include "pg/global_unique/registry.hpp"

#include "pg/global_unique/report.hpp"

extern "C" {
#include "access/transam.h"
#include "storage/lmgr.h"
}

namespace uuidx::guards {
namespace {

Oid place_of(const Entry &claim) {
    return DatumGetObjectId(claim.value);
}

// A partition to look into, for the key of a note.
struct Search {
    const Guard *on_leaf;
    Note *note;
};

List *add_searches(List *searches, const Guard &guard, Note *note, Claimant claimant) {
    note->holder_count = 0;
    const Oid claimed = place_of(note->claim);
    note->may_share = is_anywhere(claimed);
    List *leaves = is_anywhere(claimed) ? leaves_of(guard.table) : list_make1_oid(claimed);
    if (claimant != Claimant::row)
        leaves = list_append_unique_oid(leaves, note->leaf);
    for (const ListCell &leaf : cells(leaves))
        if (const Guard *on_leaf = lock_leaf(guard, leaf.oid_value, RowExclusiveLock)) {
            Assert(on_leaf->ledger == guard.ledger);
            searches = lappend(searches, allocate(Search{on_leaf, note}));
            note->may_share |= leaf.oid_value == claimed && !key_of(guard).is_exact;
        }
    list_free(leaves);
    return searches;
}

void add_holder(const Search &search, const Row &row) {
    if (Note *note = search.note; note->holder_count < int(note->holders.size()))
        note->holders[note->holder_count++] = {search.on_leaf,
                                               row.slot ? row.slot->tts_tid : ItemPointerData{}};
}

// Looks for the keys of these searches in their one partition. Without an index, one scan serves
// all.
void search_leaf(std::span<Search *> searches, Snapshot snapshot) {
    const Key &key = key_of(*searches[0]->on_leaf);
    const Selection &rows = *key_selection(*searches[0]->on_leaf);
    if (searches.size() == 1 || rows.is_indexed()) {
        for (const Search *search : searches)
            rows.find({search->note->key, nullptr}, snapshot,
                      [&](const Row &row) { add_holder(*search, row); });
        return;
    }
    qsort_arg(
        searches.data(), searches.size(), sizeof(Search *),
        [](const void *a, const void *b, void *order) {
            return static_cast<Key *>(order)->compare(
                (*static_cast<Search *const *>(a))->note->key,
                (*static_cast<Search *const *>(b))->note->key);
        },
        const_cast<Key *>(&key));
    rows.scan(snapshot, [&](const Row &row) {
        if (row.values.has_null(key.count()))
            return;
        const auto order = [&](const Search *search) {
            return key.compare(search->note->key, row.values.datums);
        };
        for (auto match =
                 std::partition_point(searches.begin(), searches.end(),
                                      [&](const Search *search) { return order(search) < 0; });
             match != searches.end() && order(*match) == 0; ++match)
            add_holder(**match, row);
    });
}

// All partitions are read under one snapshot, or a row that moves meanwhile might count twice. It
// is taken after the claims have been read, so it shows the rows of those who wrote them.
void run_searches(List *list) {
    const std::span searches(const_cast<Search **>(items<Search>(list).data()), cells(list).size());
    const auto leaf_of = [](const Search *search) { return search->on_leaf->relation; };
    std::sort(searches.begin(), searches.end(),
              [&](const Search *a, const Search *b) { return leaf_of(a) < leaf_of(b); });
    Snapshot snapshot = push_latest_snapshot();
    for (auto first = searches.begin(), last = first; first != searches.end(); first = last) {
        last = std::find_if(first, searches.end(), [&](const Search *search) {
            return leaf_of(search) != leaf_of(*first);
        });
        search_leaf({first, last}, snapshot);
    }
    PopActiveSnapshot();
    list_free_deep(list);
}

// Reads the note's claim. Returns false if there was none, and it has made one.
bool read_or_make_claim(const Ledger &registry, Note *note) {
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        if (const std::optional<Entry> claim = registry.find({note->stored, nullptr})) {
            note->claim = *claim;
            return true;
        }
        if (registry.insert({note->stored, nullptr}, ObjectIdGetDatum(note->leaf)))
            return false;
    }
}

enum class Verdict { done, look_again, duplicate };

// Acts on what the searches have found. It waits for another transaction only while it has not
// taken the claim: that transaction may well want it next, as in DELETE and INSERT again.
Verdict judge(const Ledger &registry, Note *note, Claimant claimant) {
    Assert(OidIsValid(note->leaf));
    const Oid claimed = place_of(note->claim);
    const bool own_row_unseen =
        claimant == Claimant::row && claimed != note->leaf && !is_anywhere(claimed);
    const std::span holders = std::span(note->holders).first(note->holder_count);
    if (holders.size() + own_row_unseen > 1) {
        for (const Holder &holder : holders)
            if (!key_selection(*holder.on_leaf)->is_settled({note->key, nullptr}, holder.address))
                return Verdict::look_again;
        return Verdict::duplicate;
    }
    if (holders.empty() && claimant != Claimant::row)
        return Verdict::done;

    const Oid leaf = holders.empty() ? note->leaf : holders[0].on_leaf->relation;
    const Oid right = note->may_share && claimed != leaf ? place::anywhere : leaf;
    // A checker's partition is locked, which holds off a writer only if the claim leads it there.
    const bool must_hold = is_writer(claimant) || (claimant == Claimant::checker &&
                                                   is_anywhere(claimed) && !note->claim.is_ours);
    if (right == claimed && (!must_hold || note->has_written))
        return Verdict::done;
    // A claim that other keys may share is never pointed away from a partition.
    Assert(!note->may_share || right == claimed || right == place::anywhere);
    // On the SQL path, another writer may have taken the claim since we looked, unnoticed. So there
    // the first write only locks the claim, for a second look.
    const bool only_locks = uses_sql() && !note->has_written;
    if (!registry.replace({note->stored, nullptr}, note->claim,
                          ObjectIdGetDatum(only_locks ? claimed : right)))
        return Verdict::look_again;
    note->has_written = true;
    return only_locks ? Verdict::look_again : Verdict::done;
}

} // namespace

const Guard *lock_leaf(const Guard &guard, Oid place, LOCKMODE mode) {
    if (!is_partition(place))
        return nullptr;
    LockRelationOid(place, mode);
    return get_rel_relkind(place) == RELKIND_RELATION ? guard_on(place, guard) : nullptr;
}

Note *make_note(const Guard &guard, Oid leaf, const Datum *values) {
    const Key &key = key_of(guard);
    auto *stored = static_cast<Datum *>(palloc(sizeof(Datum) * key.count()));
    Note *note = allocate(Note{});
    note->leaf = leaf;
    note->key = key.copy(values);
    key.encode(note->key, stored);
    note->stored = stored;
    return note;
}

uint64 claim_all(const Guard &guard, List *notes, Claimant claimant) {
    Assert(claimant != Claimant::row);
    const Ledger registry{guard};
    uint64 written = 0;
    while (notes) {
        List *open = NIL, *searches = NIL;
        for (Note *note : items<Note>(notes))
            if (!read_or_make_claim(registry, note)) {
                written++;
            } else if (claimant != Claimant::checker || place_of(note->claim) != note->leaf) {
                open = lappend(open, note);
                searches = add_searches(searches, guard, note, claimant);
            }
        run_searches(searches);

        notes = NIL;
        for (Note *note : items<Note>(open)) {
            const bool had_written = note->has_written;
            const Verdict verdict = judge(registry, note, claimant);
            written += note->has_written && !had_written;
            if (verdict == Verdict::duplicate)
                report_duplicates(guard, list_make1(note), claimant);
            if (verdict == Verdict::look_again)
                notes = lappend(notes, note);
        }
    }
    return written;
}

bool claim_now(const Ledger &registry, const Datum *key) {
    const Guard &on_leaf = registry.guard;
    Assert(on_leaf.is_at_work());
    std::array<Datum, INDEX_MAX_KEYS> stored;
    key_of(on_leaf).encode(key, stored.data());
    // Inserting without a look is faster for a new key, but leaves a dead row if the key is not
    // new. Keys of either sort tend to come in runs.
    bool &had_claim = key_of(on_leaf).last_had_claim;
    if (!had_claim && registry.insert({stored.data(), nullptr}, ObjectIdGetDatum(on_leaf.relation)))
        return true;

    Note note{};
    note.leaf = on_leaf.relation;
    note.key = key;
    note.stored = stored.data();
    while ((had_claim = read_or_make_claim(registry, &note))) {
        List *searches = add_searches(NIL, on_leaf, &note, Claimant::row);
        for (const Search *search : items<Search>(searches))
            if (!key_selection(*search->on_leaf)->is_indexed())
                return false;
        run_searches(searches);
        if (const Verdict verdict = judge(registry, &note, Claimant::row);
            verdict != Verdict::look_again)
            return verdict == Verdict::done;
    }
    return true;
}

void find_holders(const Guard &guard, Note *note) {
    run_searches(add_searches(NIL, guard, note, Claimant::row));
}

Oid claimed_place(const Guard &guard, Datum key, Snapshot snapshot) {
    Assert(key_of(guard).count() == 1);
    Datum stored;
    key_of(guard).encode(&key, &stored);
    const std::optional<Datum> claim = Ledger{guard}.read({&stored, nullptr}, snapshot);
    return claim ? DatumGetObjectId(*claim) : place::nowhere;
}

} // namespace uuidx::guards
