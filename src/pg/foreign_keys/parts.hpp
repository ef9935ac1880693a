// The parts of a foreign key: the triggers that it needs besides its definition.
//
// A part names no other table, and works for whichever keys there are when it fires. So keys share
// parts, and a dump of the parent alone can be restored without the child.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

// The guard that makes the key's parent column unique, or null unless that guard is whole.
const guards::Guard *guard_of(const ForeignKey &key);

// A trigger can't name another table's column in a way that follows renames. So the parent's update
// trigger, which does name the column, has a tag as its argument, and definitions have that tag.
const char *tag_of(const Column &parent);

// The parent's column that has this tag. If no trigger has the tag, as in a restore, that is the
// column of that name. Returns InvalidAttrNumber if there is none.
AttrNumber tagged_column(Oid parent, const char *tag);

bool has_all_parts(const ForeignKey &key);

// Those of the key's triggers that do not fire in ordinary sessions, as a list of TriggerRow. A
// partition's clone is left out if its original is listed.
List *disabled_triggers(const ForeignKey &key);

// Whether the trigger is a definition or a part, or a partition's clone of one.
bool is_key_trigger(const TriggerRow &trigger);

// Creates the parts that a key between these columns needs and that do not exist.
void add_table_parts(const Column &child, const Column &parent);

// Creates the TRUNCATE triggers that the leaves among these members of a parent lack.
void add_leaf_parts(List *members);

// Drops the parts on these relations that no key needs.
void drop_unused_parts(List *members);

// Whether link() has been called for the key since it was added, restored or upgraded.
bool is_linked(const ForeignKey &key);

// Makes the definition depend on the guard and on all parts. PostgreSQL then refuses to drop any of
// them, and pg_dump puts the definition after them.
void link(const ForeignKey &key);

// The leaves whose parts the definition depends on, as a list of OIDs.
List *linked_leaves(const ForeignKey &key);

// Does what link() does, or undoes it, for the parts on these members of the parent.
void link_leaves(const ForeignKey &key, List *members);
void unlink_leaves(const ForeignKey &key, List *members);

} // namespace uuidx::foreign_keys
