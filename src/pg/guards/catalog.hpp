// What guards and foreign keys read from the system catalogs: triggers, dependencies and
// partitions. Nothing here opens or locks a user's table unless it says so.
#pragma once

#include "pg/catalog_scan.hpp"
#include "pg/compat.hpp"

extern "C" {
#include "catalog/dependency.h"
#include "commands/trigger.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
}

namespace uuidx::guards {

// Whether the function is the one of that name in uuidx_internal.
bool is_internal_function(Oid function, const char *name);

bool depends_on(const ObjectAddress &object, const ObjectAddress &target, DependencyType type);

// A copy of the constraint's row in pg_constraint, or null.
Form_pg_constraint constraint_row(Oid constraint);

// A row of pg_trigger.
struct TriggerRow {
    Oid oid;
    Oid relation;
    Oid parent; // the trigger that this one is a partition's clone of
    Oid function;
    const char *name;
    int16 type;
    char enabled;
    bool has_when;
    const char *label; // its first argument, or null
    const char *form;  // its second argument, or null
    TransactionId xmin;
    CommandId command; // that wrote the row, if this transaction did; else InvalidCommandId

    // Whether it fires in ordinary sessions.
    bool fires() const {
        return enabled == TRIGGER_FIRES_ON_ORIGIN || enabled == TRIGGER_FIRES_ALWAYS;
    }
};

// The relation's triggers in the order of firing, as a list of TriggerRow.
List *triggers_on(Oid relation);

// The versions of one trigger's row that the snapshot sees: at most one, except under SnapshotAny.
List *trigger_versions(Oid trigger, Snapshot snapshot = nullptr);

// The triggers that call this function, or whose WHEN clauses name this table or one of its
// columns, as a list of TriggerRow.
List *triggers_using(Oid catalog, Oid object);

// The trigger's WHEN clause, in which the Vars of NEW have varno 1, or null.
Node *when_clause(Oid trigger);

// The tables that the relation is a partition or a child of.
List *parents_of(Oid relation);

// The partition that ATTACH has just added. The command does not report it, and its name can't be
// looked up under the event trigger's search path.
Oid newest_partition(Oid table);

// The relation and its partitions at all levels, as a list of OIDs. Locks each of them.
List *members_of(Oid relation, LOCKMODE lock);

// Those of the members that hold rows. All members are locked.
List *leaves_of(Oid table, LOCKMODE lock = RowExclusiveLock);

} // namespace uuidx::guards
