// The tables that uuidx makes for users belong to those users, and it works on them as their owner.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "catalog/pg_class.h"
#include "storage/lockdefs.h"
}

namespace uuidx {

// A copy of the relation's row in pg_class.
Form_pg_class class_row(Oid relation);

inline Oid owner_of(Oid relation) {
    return class_row(relation)->relowner;
}

// Whether the current role has the privileges of the relation's owner.
bool caller_owns(Oid relation);

// Raises PostgreSQL's usual error if it does not.
void require_owner(Oid relation);

// Locks a relation that the caller must own. A stranger is refused before the lock is asked for,
// and so cannot hold up the relation's users.
void lock_owned(Oid relation, LOCKMODE lock);

// The relation's name for use in SQL: qualified and quoted.
const char *sql_name(Oid relation);

// The statement that takes back what ALTER DEFAULT PRIVILEGES gave on a new table, or null.
const char *sql_revoke_from_others(Oid relation);

// Who the session was before become_owner(). as_owner() calls these two as a pair.
struct Identity {
    Oid user;
    int security_context;
    int settings_level;
};

Identity become_owner(Oid relation);
void resume(const Identity &caller);

// Whether the running statement is one of ours, under as_owner() for this relation.
bool acting_as_owner(Oid relation);

// Does the work as the relation's owner, past row security and with a safe search path, so that
// the caller needs no privileges and no code of the owner's runs with the caller's. After an error
// the abort restores the caller.
template <typename Work>
auto as_owner(Oid relation, Work work) {
    const Identity caller = become_owner(relation);
    const auto result = work();
    resume(caller);
    return result;
}

// Under as_owner(), changes a setting until the work is done.
void set_meanwhile(const char *name, const char *value);

} // namespace uuidx
