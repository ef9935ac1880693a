// A guard is a set of row triggers on a table, and a table beside it, its ledger: the registry of
// global uniqueness, or the counters of gapless numbers.
//
// All that defines a guard is in objects that pg_dump knows and that follow renames:
//
// - Each of its triggers calls the function of its kind, with the guard's label as the argument.
// - The WHEN clause of its AFTER INSERT trigger is a call f(NEW.tableoid, 'label', NEW.column,
// ...),
//   whose arguments from the third on are the guard's subjects: the guarded column, then the
//   partition keys or the series. That call does the work for each row, so no event is queued.
// - The ledger has a CHECK constraint that is named after the label and mentions both tables. So
// the
//   triggers can be restored without the ledger, which is then made anew.
//
// A ledger has a column for each subject, and as its second column one of its own.
#pragma once

#include "pg/compat.hpp"
#include "pg/guards/query.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "utils/fmgroids.h"
}

namespace uuidx::guards {

struct Guard;

struct Kind {
    const char *function; // the triggers' function in uuidx_internal; also the end of a label
    const char *noun;     // for messages
    const char *ledger;   // what its ledger is called
    Oid first_type;       // of the ledger's first column, if it is not that of the guarded one
    const char *own_column;
    Oid own_type;
    // Whether the ledger's key is its first column, or else all the others.
    bool keyed_by_first;
    // Whether a restored ledger is of no use, and is to be filled from the table.
    bool rebuilt_on_restore;
    // Brings the ledger in line with the rows of one partition, or of an unpartitioned table.
    void (*catch_up)(const Guard &guard, Oid leaf);
    // Called when the owner has truncated the ledger, before catching up. May be null.
    void (*forget)(const Guard &guard);
    // Called with a row that replication or the owner inserts into the ledger, which discards it.
    // May be null.
    void (*learn)(const Guard &guard, TupleDesc shape, HeapTuple row);
};

extern const Kind global_unique;
extern const Kind gapless;

struct Guard {
    const Kind *kind;
    NameData name;
    Oid table;  // where the guard was added
    Oid ledger; // invalid if it is missing
    Oid key;    // the ledger's unique constraint; invalid if it is missing

    const char *label() const { return NameStr(name); }
};

// The guard of that label on the relation or on a table that it is a partition of.
std::optional<Guard> find_guard(Oid relation, const char *label);

// The tables that the relation is a partition or a child of.
List *parents_of(Oid relation);

// The tables that it is a partition of, nearest first. It is one until a concurrent detach has
// ended: up to then, rows can still be routed to it.
List *ancestors_of(Oid relation);

// Whether the relation is the guard's table or one of its partitions.
bool is_covered(const Guard &guard, Oid relation);

// All such guards, as a list of Guard.
List *guards_on(Oid relation);

// The guards that the relation's CHECK constraints name, as a list of Guard.
List *guards_named_by(Oid relation);

// The guard whose ledger this is.
std::optional<Guard> guard_served_by(Oid ledger);

// The guard that a user names by table and column, or an error.
Guard named_guard(const Kind &kind, Oid table, const char *column);
std::optional<Guard> guard_on_column(const Kind &kind, Oid table, const char *column);

// The guard's subjects, as expressions on this table or partition. The first is a Var.
List *subjects_of(Relation relation, const char *label);
AttrNumber guarded_column(List *subjects);
const char *sql_subject(Relation relation, const ListCell &subject);
const char *column_name(const Guard &guard, Oid relation);

// Whether the triggers see every write to this table or partition.
bool is_armed(Oid relation, const char *label);

// Whether the ledger depends on the table, so that it goes with it.
bool is_linked(Oid ledger, Oid table);

// The ledgers that mention the table, as a list of OIDs.
List *ledgers_mentioning(Oid table);

// In a WHEN clause's call, the position of the first subject.
constexpr int first_subject = 2;

// Calls visit(tuple, descriptor) for the catalog's rows whose leading index columns are these OIDs.
struct OidKey {
    AttrNumber column;
    Oid value;
};

template <size_t n, typename Visit>
void scan_catalog(Oid catalog, Oid index, const OidKey (&keys)[n], Visit visit) {
    std::array<ScanKeyData, n> scan_keys;
    for (size_t i = 0; i < n; i++)
        ScanKeyInit(&scan_keys[i], keys[i].column, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(keys[i].value));
    Relation relation = table_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(relation, index, true, nullptr, n, scan_keys.data());
    while (HeapTuple tuple = systable_getnext(scan))
        visit(tuple, RelationGetDescr(relation));
    systable_endscan(scan);
    table_close(relation, AccessShareLock);
}

// The kind of guard that has this trigger function, or null.
const Kind *kind_of(Oid function);
bool is_ledger_function(Oid function);

// Calls visit(tuple, descriptor, trigger) for each trigger on the relation. It does not open the
// relation, so it needs no lock and does not fill the relation cache.
template <typename Visit>
void scan_triggers(Oid relation, Visit visit) {
    scan_catalog(TriggerRelationId, TriggerRelidNameIndexId, {{Anum_pg_trigger_tgrelid, relation}},
                 [&](HeapTuple tuple, TupleDesc descriptor) {
                     visit(tuple, descriptor, *reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple)));
                 });
}

// Calls visit(tuple, trigger, label) for those that are part of a guard.
template <typename Visit>
void scan_guard_triggers(Oid relation, Visit visit) {
    scan_triggers(relation, [&](HeapTuple tuple, TupleDesc descriptor, auto &trigger) {
        if (trigger.tgnargs != 1 || !kind_of(trigger.tgfoid))
            return;
        bool is_null;
        const Datum arguments = heap_getattr(tuple, Anum_pg_trigger_tgargs, descriptor, &is_null);
        visit(tuple, trigger, VARDATA_ANY(DatumGetByteaPP(arguments)));
    });
}

} // namespace uuidx::guards
