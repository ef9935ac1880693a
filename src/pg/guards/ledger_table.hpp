// A ledger as a table in the catalogs: finding it, checking it, making it and tying it to its
// guard.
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

// Empties the ledger, and does not have it filled again.
void truncate_ledger(const Guard &guard);

// While a guard is being added concurrently, its ledger has a constraint that says so.
bool is_marked_building(Oid ledger);
void mark_building(Oid ledger);

// The stamp says that the ledger was filled in this database. It is a dropped column, which
// pg_upgrade keeps and a dump leaves out. Setting it ends the building.
bool has_stamp(Oid ledger);
void set_stamp(Oid ledger);

// The ledger's own two triggers. A restore may bring them last, so a guard is built without them.
bool is_protected(Oid ledger);
void protect_ledger(Oid ledger, const char *label);

void create_ledger(const Guard &guard);

// The ledger's key as a constraint for CREATE TABLE or ALTER TABLE ... ADD.
const char *sql_ledger_key(const LedgerLayout &layout);

// Records the dependencies that SQL has no words for.
void link_guard(const Guard &guard);

// Gives the ledger the table's owner, and row security if the table has it.
void follow_table(const Guard &guard);

} // namespace uuidx::guards
