// What differs between the versions of PostgreSQL, from 15 to 19.
#pragma once

#include "pg/postgres.hpp"

#if PG_VERSION_NUM < 150000
#error "uuidx needs PostgreSQL 15 or later"
#endif

extern "C" {
#include "access/genam.h"
#include "nodes/parsenodes.h"
#include "utils/snapmgr.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
}

// Before 16 there are no soft errors: an input function can only throw.
#if PG_VERSION_NUM < 160000
#define ereturn(context, dummy_value, ...) ereport(ERROR, __VA_ARGS__)
#endif

struct config_generic;

namespace uuidx::compat {

// Maps the server-wide segment of that name for the rest of the session. The first caller creates
// it and runs init.
void *named_segment(const char *name, size_t size, void (*init)(void *));

// The setting of that name, which may be a placeholder, or null.
const config_generic *find_setting(const char *name);

// Whether this part of ALTER TABLE changes a column's values without firing triggers.
inline bool recomputes_column(AlterTableType command) {
#if PG_VERSION_NUM >= 170000
    return command == AT_SetExpression;
#else
    return false;
#endif
}

} // namespace uuidx::compat
