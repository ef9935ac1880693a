// The triggers on a guarded table: naming and creating them, and keeping them firing as they must.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// For WHEN clauses: an expression on the guard's table as SQL, where `row` is "new" or "old".
const char *sql_on(const Guard &guard, const char *row, const void *expression);

// The same for a list of expressions, with commas.
const char *sql_list_on(const Guard &guard, const char *row, List *expressions);

// A call that is true if an update has changed any of the subjects.
const char *sql_differs(const Guard &guard);

// For a list of TriggerRow, statements that enable them; the verb is "ENABLE" or "ENABLE ALWAYS".
// There is one ALTER TABLE for each relation, so that its rows are checked once.
const char *sql_enable(List *triggers, const char *verb);

// A label for a new guard, by which its triggers' names are free on the table and its partitions.
const char *choose_label(const Guard &guard);

// Creates the triggers that the guard lacks, and replaces those of 0.1.0. The caller checks the
// rows.
void create_triggers(const Guard &guard);

// Renames the guard's BEFORE trigger, if need be, so that it fires after those of the users on this
// relation and its partitions. Triggers fire in the order of their names.
void fire_last(const Guard &guard, Oid relation);

// Has the trigger, but not its clones, fire for logical replication too. ENABLE TRIGGER undoes
// that.
void fire_always(const TriggerRow &trigger);

// Records that the rows under the guard's triggers on this relation are being checked. Returns true
// if this transaction has created or altered one of those triggers since that was last recorded.
bool mark_checked(const Guard &guard, Oid relation);

} // namespace uuidx::guards
