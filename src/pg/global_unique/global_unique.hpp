// What the functions that add global uniqueness have in common.
#pragma once

#include "pg/guards/setup.hpp"

namespace uuidx::guards {

extern const Kind global_unique;

// What a function's arguments name: (table, column), or (index).
struct Target {
    Oid table;
    const char *column; // null in the index form
    Oid index;
};

// Checks that the caller owns the table. Takes no lock.
Target target_of(FunctionCallInfo fcinfo);

// The target's guard, or null.
const Guard *guard_of(const Target &target);

const Guard &add_global_unique(const Target &target, Build build);

// Lets writers through, but no DDL: an ATTACH might count on a claim that is being purged.
void lock_against_ddl(Oid table);

} // namespace uuidx::guards
