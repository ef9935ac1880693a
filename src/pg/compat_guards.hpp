// What differs between PostgreSQL versions for the guards.
#pragma once

#include "pg/compat.hpp"

extern "C" {
#include "access/genam.h"
#include "nodes/parsenodes.h"
#include "utils/snapmgr.h"
}

namespace uuidx::compat {

// Starts a scan that is asked for index entries only, never for rows.
inline IndexScanDesc begin_index_scan(Relation table, Relation index, int keys) {
#if PG_VERSION_NUM >= 180000
    return index_beginscan(table, index, SnapshotAny, nullptr, keys, 0);
#else
    return index_beginscan(table, index, SnapshotAny, keys, 0);
#endif
}

// Whether this part of ALTER TABLE changes a column's values without firing triggers.
inline bool recomputes_column(AlterTableType command) {
#if PG_VERSION_NUM >= 170000
    return command == AT_SetExpression;
#else
    return false;
#endif
}

} // namespace uuidx::compat
