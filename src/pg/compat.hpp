// What differs between the versions of PostgreSQL, from 15 to 19. The differences in
// reading and writing rows are in table_access.hpp.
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
struct Path;
struct PathKey;
struct PlannerInfo;
struct RelOptInfo;

namespace uuidx::compat {

// Maps the server-wide segment of that name for the rest of the session. The first caller creates
// it and runs init.
void *named_segment(const char *name, size_t size, void (*init)(void *));

// The setting of that name, which may be a placeholder, or null.
const config_generic *find_setting(const char *name);

// Whether the current user has the USAGE privilege on the schema.
bool may_use_schema(Oid schema);

// Whether this session has that lock on the table or, if asked, a stronger one.
bool holds_lock(Oid table, LOCKMODE lock, bool or_stronger = true);

// Whether this part of ALTER TABLE changes a column's values without firing triggers.
inline bool recomputes_column(AlterTableType command) {
#if PG_VERSION_NUM >= 170000
    return command == AT_SetExpression;
#else
    return false;
#endif
}

// Has `handler` called for each table of a query, when the planner has read the table's indexes.
// There can be only one handler.
void hook_new_tables(void (*handler)(PlannerInfo *, RelOptInfo *));

// expression_tree_walker(), with one signature on all versions.
bool walk_children(Node *node, bool (*walker)(Node *, void *), void *context = nullptr);

#ifndef UUIDX_YUGABYTE

bool is_descending(const PathKey *key);

// The expressions that compute the sort key from this table alone.
List *sort_expressions(const PathKey *key, const RelOptInfo *rel);

// Whether a valid constraint keeps nulls out of the column.
bool is_not_null(const RelOptInfo *rel, Relation table, AttrNumber column);

// An Append path, which runs the paths one after another.
Path *concatenate(PlannerInfo *root, RelOptInfo *rel, List *paths, List *order);

#endif

} // namespace uuidx::compat
