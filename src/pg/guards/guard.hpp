// What a guard is, and how to find one. README.md explains the design and defines its terms.
#pragma once

#include "pg/guards/catalog.hpp"

namespace uuidx::guards {

struct Guard;

// One of a guard's triggers. No two of a guard have the same type.
struct TriggerSpec {
    const char *suffix; // of its name
    int16 type;         // TRIGGER_TYPE_ROW and so on
    // The WHEN clause as SQL. May be null. triggers.hpp has helpers that write it.
    const char *(*when)(const Guard &guard);
};

// The trigger of this type is the guard's definition. Its WHEN clause must contain the call that
// sql_differs() writes, which lists the guard's subjects.
constexpr int16 defining_type = TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER | TRIGGER_TYPE_UPDATE;

// The form of a guard without options, and of each guard that 0.1.0 made.
constexpr const char *column_form = "column";

struct LedgerColumn {
    const char *name;
    Oid type; // a base type, so that no domain's constraint runs on the ledger
    Oid collation;
};

// A ledger maps a key of one or more columns to one value, whose type is passed by value.
struct LedgerLayout {
    List *columns; // of LedgerColumn, in the table's order; NIL if the definition makes no sense
    List *key;     // positions in `columns`, from 0, in the order of the unique index
    int value;     // a position in `columns`
    bool key_has_nulls;

    const LedgerColumn &column(int position) const {
        return *items<LedgerColumn>(columns)[position];
    }
};

// Why a ledger has to catch up with rows that the triggers did not see.
enum class Cause {
    guard_built,  // the guard was added, restored or rebuilt, or its ledger was truncated
    rows_arrived, // by ATTACH PARTITION, ENABLE TRIGGER or SET EXPRESSION
};

// What one kind of guard supplies. A hook that is marked optional may be null.
struct Kind {
    const char *function; // the triggers' function in uuidx_internal; also the end of a label
    const char *noun;     // for messages
    const char *ledger;   // what its ledger is called
    // Whether the ledger holds OIDs, so that it is of no use in another database. A restore then
    // empties it, and it counts only while it has its stamp.
    bool holds_oids;

    // These two see a guard that has only its definition. They must not open its table, nor raise
    // an error, whatever the subjects are: an owner can write a guard's triggers by hand.
    std::span<const TriggerSpec> (*triggers)(const Guard &guard);
    LedgerLayout (*layout)(const Guard &guard);

    // Optional. Called whenever the guard is built, once its triggers and ledger exist and before
    // catch_up. It may run DDL. The ledger may still be as 0.1.0 made it.
    void (*prepare)(const Guard &guard);
    // Brings the ledger in line with the rows of these leaves, which are closed to writers.
    void (*catch_up)(const Guard &guard, List *leaves, Cause cause);
    // Optional. Called when the owner has truncated the ledger, before catch_up.
    void (*forget)(const Guard &guard);
    // Optional. Called with a row that replication or the owner inserts into the ledger, which
    // then discards that row.
    void (*learn)(const Guard &guard, TupleDesc shape, HeapTuple row);
    // Optional. Drops what prepare made, when the guard goes and its table stays. The subjects are
    // NIL if a DROP ... CASCADE has taken the definition.
    void (*drop)(const Guard &guard);
};

// The kind of guard that has this trigger function, or null.
const Kind *kind_of(Oid function);

// Whether this is the function of a ledger's own triggers.
bool is_ledger_function(Oid function);

enum class State {
    whole,
    building,   // is being added concurrently, or that has failed; writers take part
    incomplete, // lacks a trigger, or its ledger's key, as in the middle of a restore
    outdated,   // has all its triggers, but as 0.1.0 made them
    damaged,
};

// Where a ledger's layout is in its table.
struct LedgerShape {
    Oid constraint; // the unique one; invalid if it is missing
    int key_count;
    std::array<AttrNumber, INDEX_MAX_KEYS> key;
    AttrNumber value;
};

// A guard as it applies to one relation: its table, or a partition at any level.
//
// A Guard stays readable until the transaction ends, but DDL does not update it.
struct Guard {
    const Kind *kind;
    const char *label;
    const char *form; // a word of the kind's choosing; null for triggers that 0.1.0 made
    Oid table;        // where the guard was added
    Oid relation;

    Oid definition; // the defining trigger on the relation; invalid if it is missing
    Node *when;     // its WHEN clause
    List *subjects; // expressions on the relation, with varno 1; the first is a column or an index
    bool armed;     // whether all its triggers on the relation are enabled

    Oid ledger; // invalid if it is missing
    LedgerShape shape;
    State state;
    const char *problem; // a sentence, unless the guard is whole

    // For whatever the kind wants to keep across statements, for as long as the Guard is valid.
    MemoryContext memory;
    mutable void *cache;

    // Whether writers take part in it. A guard in any other state refuses them.
    bool is_at_work() const { return state == State::whole || state == State::building; }
};

// The relation's guards in any state, its own and those that it inherits, as a list of Guard.
// Cached.
List *guards_on(Oid relation);

// The guards of the whole database, each on its own table, but not those of other sessions'
// temporary tables.
List *all_guards();

// The guard of that label on the relation, or null.
const Guard *find_guard(Oid relation, const char *label);

// The same guard as it applies to the relation, or null if the relation is not its table or one of
// its partitions. A partition is one until a concurrent detach has ended.
const Guard *guard_on(Oid relation, const Guard &guard);

// The guard whose ledger this is, or null.
const Guard *guard_served_by(Oid ledger);

// The guard that was added to this very table and has that column first, or null.
const Guard *guard_on_column(const Kind &kind, Oid table, const char *column);

// The same, or an error.
const Guard &named_guard(const Kind &kind, Oid table, const char *column);

// The name of the guard's first subject: a column or an index.
const char *subject_name(const Guard &guard);

// The index that is the guard's first subject, or InvalidOid.
Oid subject_index(const Guard &guard);

// The statement that makes the guard whole or, if its definition is lost, drops the rest.
const char *sql_mend(const Guard &guard);

// Raises an error unless the guard is whole.
void require_whole(const Guard &guard);

// Goes up whenever DDL or maintenance has touched a relation that guards_on() found guards on.
uint64 guard_generation();

} // namespace uuidx::guards
