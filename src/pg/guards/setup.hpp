// Adding, mending and dropping guards of either kind.
#pragma once

#include "pg/guards/guard.hpp"

namespace uuidx::guards {

void require_owner(Oid table);
void require_ledger(const Guard &guard);
void refuse_foreign(const Kind &kind, Oid table, Oid partition);
void refuse_citus(Oid table);
[[noreturn]] void refuse_inheritance(const Kind &kind, Oid parent);

// Raises an error if one of a function's arguments is null: doing nothing would pass for success.
void require_arguments(FunctionCallInfo fcinfo);

// Checks that the caller may guard the table and that it can be guarded, and shuts out writers.
Relation open_for_guarding(const Kind &kind, Oid table, const char *column);

// The table's column of that name, or an error.
Var *column_named(Relation table, const char *name);

// Lists of arguments for the calls in a WHEN clause.
struct Arguments {
    const char *on_new; // the table, the label and the subjects of NEW
    const char *on_old; // the same of OLD
    const char *pairs;  // each subject of OLD, followed by that of NEW
};

struct TriggerSpec {
    const char *suffix;
    const char *events;
    char *(*when)(const Arguments &); // may be null
};

// Closes the table, and adds a guard with these subjects, which are expressions on it.
void add_guard(const Kind &kind, Relation table, List *subjects,
               std::span<const TriggerSpec> triggers);

void drop_guard(const Kind &kind, Oid table, const char *column);

// Drops the ledgers of guards whose triggers are gone.
void drop_unused_ledgers(Oid table);

// Renames the guard's BEFORE trigger, if need be, so that it fires after those of the users on this
// relation and its partitions. Triggers fire in the order of their names.
void fire_last(const Guard &guard, Oid relation);

// Gives a guard whose triggers are new, as after a restore, its ledger and its dependencies.
// Returns whether it did, in which case the ledger has caught up with the table.
bool adopt(Guard *guard);

// pg_upgrade restores a guard while there is no event trigger yet, so without our dependencies.
void link_after_upgrade(const Guard &guard);

// A blanket REVOKE that makes an owner's tables append-only must not stop the guard.
void keep_owner_privileges(Oid ledger);

// Gives the ledger the table's owner, and row security if the table has it.
void follow_table(const Guard &guard);

// Brings the ledger in line with all partitions.
void catch_up(const Guard &guard);

// The partitions that hold the table's rows, or the table itself, locked against DDL.
List *leaves_of(Oid table);

// Whether the running DDL is that of these functions, which the event trigger is to leave alone.
bool setting_up();

// Runs DDL that the event trigger is to leave alone, as the relation's owner if one is given.
void run_ddl(const char *sql, Oid as_owner_of = InvalidOid);

// Keeps the event trigger from looking at triggers that exist now as if they were new.
void mark_triggers_seen(Oid table);

} // namespace uuidx::guards
