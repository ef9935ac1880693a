// What differs between PostgreSQL versions in reading a sample.
#pragma once

#include "pg/compat.hpp"

extern "C" {
#include "access/tableam.h"
#include "catalog/pg_namespace.h"
#include "utils/acl.h"
}

namespace uuidx::compat {

inline bool may_use_schema(Oid schema) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_USAGE) == ACLCHECK_OK;
#else
    return pg_namespace_aclcheck(schema, GetUserId(), ACL_USAGE) == ACLCHECK_OK;
#endif
}

#ifndef UUIDX_YUGABYTE

inline IndexScanDesc begin_row_scan(Relation table, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 190000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0, 0);
#elif PG_VERSION_NUM >= 180000
    return index_beginscan(table, index, snapshot, nullptr, keys, 0);
#else
    return index_beginscan(table, index, snapshot, keys, 0);
#endif
}

inline TableScanDesc begin_page_scan(Relation table, Snapshot snapshot, ItemPointer first,
                                     ItemPointer last) {
#if PG_VERSION_NUM >= 190000
    return table_beginscan_tidrange(table, snapshot, first, last, 0);
#else
    return table_beginscan_tidrange(table, snapshot, first, last);
#endif
}

#endif

} // namespace uuidx::compat
