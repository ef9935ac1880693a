// What the guards' DDL machinery calls, to keep foreign keys whole too.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

// Called at the end of a command, for each table that it names, after the checks for its guards.
void after_ddl(Oid relation, Node *statement);

// If the key has just become whole, checks the child's rows and links the key. Otherwise does
// nothing.
void complete(const ForeignKey &key);

// Links the keys that reference the table again, as pg_upgrade loses their dependencies.
void link_keys_to(Oid table);

// Called when a guard has been dropped: drops the triggers that former keys have left on its table.
void after_guard_drop(Oid table);

} // namespace uuidx::foreign_keys
