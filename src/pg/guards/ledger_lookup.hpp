// Finding a guard's ledger in the catalogs, and checking that it can serve.
//
// A ledger has a CHECK constraint that is named after the guard's label and mentions both tables.
// The triggers do not mention the ledger, so a dump of the guarded table alone can be restored.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

// The ledger of the table's guard with that label, or InvalidOid.
Oid find_ledger(Oid table, const char *label);

// The label in the relation's own triggers if it is a ledger, or null.
const char *ledger_label(Oid relation);

// The ledger's unique constraint, or InvalidOid.
Oid find_ledger_key(Oid ledger);

// The guards that the relation's CHECK constraints name, as a list of Guard. The relation is their
// ledger, or a copy of it.
List *guards_named_by(Oid relation);

// Whether the relation is a copy of the guard's ledger that CREATE TABLE ... LIKE has made.
bool is_copy_of_ledger(Oid relation, const Guard &guard);

// Fills in the shape, or returns what is wrong with the ledger, to follow the words "Its ledger".
const char *check_ledger(const Guard &guard, LedgerShape *shape);

[[noreturn]] void report_unusable_ledger(const Guard &guard, const char *problem);

// The part of check_ledger() that looks for others' triggers. Returns the problem, or null.
const char *check_ledger_triggers(Oid ledger);

// Whether the ledger has its own two triggers. A restore may bring them last, so a guard is built
// without them.
bool is_protected(Oid ledger);

} // namespace uuidx::guards
