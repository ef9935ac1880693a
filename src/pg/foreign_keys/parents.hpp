// Finding and locking the parent's rows. This needs no privilege and passes row security.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

// Each of these takes an id of the parent column's type, and needs a key that is whole.

// Locks the row with this id if that is easy: the active snapshot sees it, its claim says where it
// is, and nobody is changing it. A false result proves nothing.
bool try_lock_parent(const ForeignKey &key, Datum id);

// Locks the row with this id, or returns false if there is none. It waits for a transaction that
// is changing that row, and above READ COMMITTED raises 40001 where a foreign key would.
bool lock_parent(const ForeignKey &key, Datum id);

// Whether the snapshot sees a row with this id.
bool has_parent(const ForeignKey &key, Datum id, Snapshot snapshot);

} // namespace uuidx::foreign_keys
