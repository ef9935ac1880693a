// The registry of a globally unique key.
//
// It has a claim for every key that a row holds, which names the partition that the row is in. A
// claim may outlive its row, so deleting rows and dropping partitions cost nothing. It is a lock,
// and says where to look; the table itself decides what is a duplicate. ../guards/README.md has the
// invariants.
#pragma once

#include "pg/global_unique/key.hpp"

extern "C" {
#include "access/transam.h"
}

namespace uuidx::guards {

// In place of a partition's OID, a claim can have a number that is too low for a user's table. Each
// of these but 0 is a reservation by uuidx_claim, which no row has used yet. An even one says that
// keys which share the claim's hash may be in any partition.
namespace place {
constexpr Oid anywhere = 0;
constexpr Oid nowhere = 1;
} // namespace place

constexpr bool is_partition(Oid place) {
    return place >= FirstNormalObjectId;
}

constexpr bool is_reservation(Oid place) {
    return !is_partition(place) && place != place::anywhere;
}

constexpr bool is_anywhere(Oid place) {
    return !is_partition(place) && place % 2 == 0;
}

// Locks the partition that a claim names, and only then asks whether it still is one of the
// guard's. That waits out a concurrent CREATE, ATTACH, DETACH or DROP and, with a writer's lock, an
// enabling of its triggers. Returns the guard as it applies to that partition, or null.
const Guard *lock_leaf(const Guard &guard, Oid place, LOCKMODE mode);

// A row that has a key.
struct Holder {
    const Guard *on_leaf;
    ItemPointerData address;
};

// A key that is to be claimed, and what has been found out about it.
struct Note {
    Oid leaf; // of the row that the key was seen in; invalid for uuidx_claim
    const Datum *key;
    const Datum *stored;

    Entry claim;
    int holder_count; // at most 2
    std::array<Holder, 2> holders;
    bool may_share; // whether another key with the same hash may need the claim
    bool has_written;
};

// Copies the key into the current memory context.
Note *make_note(const Guard &guard, Oid leaf, const Datum *key);

enum class Claimant {
    // Has just written the row. The statement may yet remove a duplicate, as in a swap of two keys.
    row,
    // Has ended, and takes each claim even if it is right, so that other writers wait.
    statement,
    // Looks at leaves that are closed to writers, and leaves claims alone that name them.
    checker,
    // Has seen a wrong claim while writers go on. If that is right by now, a writer has put the key
    // into the same leaf, and may have added a second row.
    verifier,
};

constexpr bool is_writer(Claimant claimant) {
    return claimant == Claimant::row || claimant == Claimant::statement;
}

// Claims the keys of these notes, in their order, and returns how many claims it wrote. A duplicate
// is an error.
uint64 claim_all(const Guard &guard, List *notes, Claimant claimant);

// Claims the key of a row that has just been written to the relation of the registry's guard.
// Returns false if that has to wait for the end of the statement.
bool claim_now(const Ledger &registry, const Datum *key);

// Looks for the rows that have the key in the partitions that the note's claim names.
void find_holders(const Guard &guard, Note *note);

// What the snapshot's claim for a key of one column says; without a claim, `nowhere`. The caller
// has locked the registry.
Oid claimed_place(const Guard &guard, Datum key, Snapshot snapshot);

} // namespace uuidx::guards
