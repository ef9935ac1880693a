// The checks that writers and DDL share, and the errors that they raise.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

void refuse_yugabyte();

// Raises an error unless the caller may make the one column reference the other.
void check_columns(const Column &child, const Column &parent, OnDelete on_delete);

// Raises an error unless a key from that child can rely on these members of its parent.
void check_parent_members(List *members, Oid child);

// Whether there is something to enforce. A key that a restore has yet to complete checks all rows
// when it is complete. Any other key that is not whole is an error.
bool is_in_force(const ForeignKey &key);

// A value in this leaf of the child that has no parent. The caller has shut out the leaf's writers.
std::optional<Datum> find_orphan(const ForeignKey &key, Oid leaf);

// Raises an error if a row in these members of the child has no parent. It shuts out the writers of
// those members and of the parent until the transaction ends.
void check_rows(const ForeignKey &key, List *members);

// The value is of the child column's type, and of the parent column's.
[[noreturn]] void report_missing_parent(const ForeignKey &key, Oid leaf, Datum value);
[[noreturn]] void report_still_referenced(const ForeignKey &key, Oid leaf, Datum id);

// For a command that would take away a partition with referenced rows. The verb is the command's.
[[noreturn]] void report_referenced_partition(const ForeignKey &key, Oid leaf, const char *verb,
                                              int sqlstate);

} // namespace uuidx::foreign_keys
