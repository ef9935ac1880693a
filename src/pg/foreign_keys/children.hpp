// SQL on the child's rows. As in PostgreSQL's own foreign keys, it runs as the child's owner, past
// row security, and it sees all committed rows whatever the isolation level.
#pragma once

#include "pg/foreign_keys/key.hpp"
#include "pg/guards/storage.hpp"

namespace uuidx::foreign_keys {

// Locks the child, and says whether it still exists: dropping it takes no lock on the parent.
bool lock_child(const ForeignKey &key);

// Does what the action says to the rows that reference this id of the parent's, and returns whether
// there were any. OnDelete::no_action only locks one. Call it from an AFTER trigger.
bool act_on_children(const ForeignKey &key, OnDelete action, Datum id);

// Calls refuse() if a row of this leaf of the parent is referenced, other than from the ignored
// leaves of the child. The caller has shut out those who might add a reference.
void if_referenced(const ForeignKey &key, Oid leaf, List *ignored, guards::Callback<void()> refuse);

// Calls visit(value) for each row of the leaf, of either table, whose column is not NULL.
void scan_column(const Column &column, Oid leaf, Snapshot snapshot,
                 guards::Callback<void(Datum)> visit);

} // namespace uuidx::foreign_keys
