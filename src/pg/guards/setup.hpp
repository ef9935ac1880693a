// Adding, building and dropping guards of any kind.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// Raises an error if one of a function's first arguments is null: doing nothing would pass for
// success.
void require_arguments(FunctionCallInfo fcinfo, int count = FUNC_MAX_ARGS);

void refuse_citus(Oid table);

// Refuses a table that has rows where triggers do not see them: in a foreign partition, or in an
// inheritance child. The member is the table itself or one of its partitions.
void refuse_unseen_rows(const Kind &kind, Oid table, Oid member);

// Checks that the caller may guard the table and that it can be guarded, and shuts out writers.
void lock_for_guarding(const Kind &kind, Oid table);

// The table's column of that name, or an error.
Var *column_named(Oid table, const char *name);

// For WHEN clauses: an expression on the guard's table as SQL, where `row` is "new" or "old".
const char *sql_on(const Guard &guard, const char *row, const void *expression);

// The same for a list of expressions, with commas.
const char *sql_list_on(const Guard &guard, const char *row, List *expressions);

// A call that is true if an update has changed any of the subjects.
const char *sql_differs(const Guard &guard);

// Makes the triggers and the ledger of a guard that has at least its definition.
const Guard &make_parts(const Guard &definition);

enum class Build { at_once, concurrently };

// Adds a guard to a table that lock_for_guarding() has locked, or raises an error if it has one of
// that kind on the first subject. Build::concurrently leaves it in State::building.
const Guard &add_guard(const Kind &kind, Oid table, const char *form, List *subjects,
                       Build build = Build::at_once);

// Makes the guard whole, from its definition and the table's rows. Shuts out writers.
const Guard &build_guard(const Guard &guard);

// Brings the ledger in line with those of the leaves whose triggers are enabled. Raises an error if
// rows arrive under a damaged guard.
void catch_up(const Guard &guard, List *leaves, Cause cause);

// Records that the rows under this version of a trigger are being checked. Returns true if this
// transaction wrote that version and it was not recorded before.
bool mark_checked(const TriggerRow &trigger);

// The same for all of the guard's triggers on its relation and below.
void mark_triggers_checked(const Guard &guard);

// Drops what there is of the guard. The caller has its table in AccessExclusiveLock.
void drop_guard(const Guard &guard);

// Renames the guard's BEFORE trigger, if need be, so that it fires after those of the users on this
// relation and its partitions. Triggers fire in the order of their names.
void fire_last(const Guard &guard, Oid relation);

// Runs DDL on the table or its ledger, which the event triggers leave alone. It runs as the caller
// if the caller owns that relation, and otherwise as its owner.
void run_ddl(Oid relation, const char *sql);

// Whether the running DDL is that of run_ddl().
bool is_own_ddl();

} // namespace uuidx::guards
