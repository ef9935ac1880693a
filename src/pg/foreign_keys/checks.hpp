// The checks that writers and DDL share, and the errors that they raise.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

void refuse_yugabyte();

// Raises an error unless the caller may make the child's column reference the parent's.
void check_columns(const Column &child, const Column &parent, OnDelete on_delete);

// Raises an error if one of these members of a parent is unlogged, is not a heap, or is temporary
// when the child is not or the reverse.
void check_parent_members(List *members, Oid child);

// Raises an error if a row has no parent in this member of the child or in its partitions. It shuts
// out their writers, and those of the parent, until the transaction ends.
void check_rows(const ForeignKey &key, Oid member);

// For a command that would take these members away from the parent: calls
// report_referenced_partition() if one of their rows is referenced, other than from the ignored
// leaves of the child.
void refuse_if_referenced(const ForeignKey &key, List *members, List *ignored, const char *verb,
                          int sqlstate);

// These two errors show the value only if the caller may see it in the key's table and in that
// member of it.
[[noreturn]] void report_missing_parent(const ForeignKey &key, Oid member, Datum value);
[[noreturn]] void report_still_referenced(const ForeignKey &key, Oid member, Datum id);

// For a command that would take away a partition with referenced rows. The verb is "drop" or the
// like.
[[noreturn]] void report_referenced_partition(const ForeignKey &key, Oid leaf, const char *verb,
                                              int sqlstate);

} // namespace uuidx::foreign_keys
