// The registry of a globally unique column.
//
// It has a claim for every id that a row holds: the id, the partition that the row is in, and the
// row's partition keys. A claim may outlive its row, so deleting rows and dropping partitions cost
// nothing. It is a lock, and says where to look; the table itself decides what is a duplicate.
//
// The invariant: each row is in the partition that its claim names, or has been noted by a
// statement that has yet to end. So a duplicate is found by looking into two partitions.
//
// Claims, notes and the rows found in the table all are tuples of the registry's shape, and travel
// in lists that are sorted by id.
#pragma once

#include "pg/guards/guard.hpp"

extern "C" {
#include "utils/sortsupport.h"
}

namespace uuidx::guards {

struct Registry {
    static constexpr AttrNumber id_column = 1;
    static constexpr AttrNumber partition_column = 2;

    Guard guard;
    Relation relation; // kept open, so that nothing that we call can alter it
    TupleDesc shape;
    SortSupport order;

    static Registry open(const Guard &guard, LOCKMODE lock = RowExclusiveLock);
    void close() const { table_close(relation, NoLock); }

    Datum id(HeapTuple claim) const;
    Oid partition(HeapTuple claim) const;
    int compare(HeapTuple a, HeapTuple b) const;
    bool same(HeapTuple a, HeapTuple b) const;

    List *sorted(List *claims) const;
    // The claim in the sorted list that has the same id, or null.
    HeapTuple match(List *claims, HeapTuple wanted) const;

    // The condition that the column is one of the ids in $1.
    const char *sql_among_ids(const char *column) const;
    const char *sql_id() const;

    // The stored claims for the ids of these. The suffix may lock them.
    List *read(List *claims, const char *suffix = "") const;
    void remove(List *claims) const;

    // Inserts the claims, and does this with each that exists already. Returns how many it wrote.
    enum class Existing { skip, lock, overwrite };
    uint64 write(List *claims, Existing existing) const;

    // The query for those of a partition's rows that have any id, one of those in $1, or one that
    // occurs more than once in it. It is to be made and run as the partition's owner.
    enum class Condition { all, among_ids, repeated };
    const char *sql_rows(Oid partition, Condition condition) const;

    // The rows with the ids of these claims in the partitions that they name.
    List *find_rows(List *claims, const char *suffix = "") const;

    // Where in the partition the rows with the ids of these claims are, as rows of one tid.
    List *find_addresses(Oid partition, List *claims, TupleDesc one_tid) const;
};

// Who is making claims, which changes how a duplicate is reported.
enum class Claimant { writer, checker };

// Claims the ids of these rows, or raises an error for a duplicate. Returns how many claims were
// made or changed.
uint64 claim(const Registry &registry, List *notes, Claimant claimant);

struct Tally {
    uint64 rows;
    uint64 claimed;
};

// Makes the claims for a partition's rows that are missing or wrong.
Tally claim_partition(const Guard &guard, Oid partition);

// The shortcut past SQL: inserts those of the sorted claims that are certainly new, and returns the
// rest. It never waits. There is no result unless the registry is a heap, indexed as it was made.
std::optional<List *> insert_directly(const Registry &registry, List *claims);

} // namespace uuidx::guards
