// What a foreign key is, and how to find one. README.md explains the design and defines its terms.
#pragma once

#include "pg/foreign_keys/column.hpp"
#include "pg/guards/guard.hpp"

extern "C" {
#include "executor/spi.h"
}

namespace uuidx::foreign_keys {

using guards::members_of;
using guards::TriggerRow;

// The functions in uuidx_internal that the triggers call, on the child and on the parent.
constexpr const char *child_function = "foreign_key";
constexpr const char *parent_function = "referenced_key";

enum class OnDelete : uint8 { no_action, cascade, set_null };

// The actions as users and trigger arguments spell them, in the order of OnDelete.
constexpr std::array on_delete_words{"no action", "cascade", "set null"};
std::optional<OnDelete> parse_on_delete(const char *word);

// A foreign key stays readable until the transaction ends, but DDL does not update it.
struct ForeignKey {
    Oid definition; // the insert trigger on the child
    const char *name;
    Column child;
    Column parent; // its number is invalid while a restore has yet to bring its tag
    OnDelete on_delete;

    // Filled in by is_whole() and keep_plan().
    mutable bool is_known_whole;
    mutable std::array<SPIPlanPtr, on_delete_words.size()> plans; // one for each OnDelete
};

// A foreign key as it applies to one relation: one of its two tables, or a partition of that table.
struct Use {
    const ForeignKey *key;
    AttrNumber column; // in that relation
};

// The foreign keys that the relation's rows have to obey, as a list of Use. Cached.
List *keys_from(Oid relation);

// The foreign keys that reference the relation's rows, as a list of Use. Cached. A partition that
// is being detached concurrently has none.
List *keys_to(Oid relation);

// The key of that name or on that column that was added to this very table, or null.
const ForeignKey *key_named(Oid child, const char *name);
const ForeignKey *key_on_column(Oid child, AttrNumber column);

// Whether the trigger is of the type and has the function that define a foreign key.
bool is_definition(const TriggerRow &trigger);

// Whether the key has its guard and all its triggers. Cached once it is true.
bool is_whole(const ForeignKey &key);

// Keeps the plan for as long as the key is cached.
void keep_plan(const ForeignKey &key, OnDelete action, SPIPlanPtr plan);

// Makes the next lookup read the catalogs again.
void forget_keys();

} // namespace uuidx::foreign_keys
