// The checks that writers and DDL share, and the errors that they raise.
#pragma once

#include "pg/foreign_keys/key.hpp"

namespace uuidx::foreign_keys {

void refuse_yugabyte();

// Raises an error unless the caller may make the one column reference the other.
void check_columns(const Column &child, const Column &parent, OnDelete on_delete);

// Raises an error unless a key from that child can rely on these members of its parent.
void check_parent_members(List *members, Oid child);

// Raises an error if a row has no parent in this member of the child or in its partitions. It shuts
// out their writers, and those of the parent, until the transaction ends.
void check_rows(const ForeignKey &key, Oid member);

// These show the value only if the caller may see it in the key's table and in that member of it.
[[noreturn]] void report_missing_parent(const ForeignKey &key, Oid member, Datum value);
[[noreturn]] void report_still_referenced(const ForeignKey &key, Oid member, Datum id);

// For a command that would take away a partition with referenced rows. The verb is the command's.
[[noreturn]] void report_referenced_partition(const ForeignKey &key, Oid leaf, const char *verb,
                                              int sqlstate);

} // namespace uuidx::foreign_keys
