// What a call, a table and its columns must be like before a guard or a foreign key is added.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// Raises an error if one of a function's first arguments is null: doing nothing would pass for
// success.
void require_arguments(FunctionCallInfo fcinfo, int count = FUNC_MAX_ARGS);

void refuse_citus(Oid table);

// Taking a table over, Citus creates its triggers again on each shard or on a new table of the same
// name, which it enters into its catalog only afterwards. So this calls refuse_citus() at the
// commit, if find(table) then still gives any guards or keys.
void refuse_citus_at_commit(Oid table, List *(*find)(Oid));

// Refuses a table that has rows where triggers do not see them: in a foreign partition, or in an
// inheritance child. The member is the table itself or one of its partitions.
void refuse_unseen_rows(const Kind &kind, Oid table, Oid member);

// Checks that the caller may guard the table and that it can be guarded, and shuts out writers.
void lock_for_guarding(const Kind &kind, Oid table);

// The table's column of that name, or an error.
Var *column_named(Oid table, const char *name);

} // namespace uuidx::guards
