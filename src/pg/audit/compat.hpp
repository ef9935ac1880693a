// What differs between PostgreSQL versions in checking the caller's privileges.
#pragma once

#include "pg/compat.hpp"

extern "C" {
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

} // namespace uuidx::compat
