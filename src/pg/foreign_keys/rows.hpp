// What foreign keys do to single rows through the table interface, which YugabyteDB does not have.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "executor/tuptable.h"
#include "utils/rel.h"
}

namespace uuidx::foreign_keys {

enum class Wait : uint8 { no, yes };

enum class Shared : uint8 {
    locked,  // and no committed change, nor one of ours, has superseded this version
    deleted, // by another transaction
    changed, // or moved to another partition, or being changed while we would not wait
};

// Takes the lock of FOR KEY SHARE on this version of a row.
Shared share_row(Oid leaf, ItemPointerData address, Wait wait);

// For a row that this transaction has written, the value that a column has now. There is none if it
// is NULL, or if the row has been deleted or moved to another partition.
std::optional<Datum> current_value(Relation leaf, TupleTableSlot *written, AttrNumber column);

// For a row that this transaction has written, waits for the transactions that have locked it with
// share_row(), and keeps others from doing so.
void lock_exclusively(Relation leaf, TupleTableSlot *written);

// Whether the row of an AFTER DELETE trigger was deleted by an UPDATE of its partition key.
bool has_moved(HeapTuple deleted);

} // namespace uuidx::foreign_keys
