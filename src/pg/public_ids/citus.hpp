// Makes sure that a Citus worker uses the key that the query's author meant, or none.
#pragma once

#include "pg/citus.hpp"

extern "C" {
#include "tcop/tcopprot.h"
#include "utils/guc.h"
}

namespace uuidx::citus {

// Whether this session runs parts of another node's queries. Citus itself goes by this name.
inline bool serving_other_node() {
    return std::string_view(application_name).starts_with("citus_internal");
}

// Takes the table's quoted and qualified name.
inline void require_same_key(Oid table, const char *name) {
    // Citus writes a regclass literal out with its schema. A parameter or expression arrives as it
    // was, and here the same bare name or OID may stand for another table.
    if (!debug_query_string || !strstr(debug_query_string, quote_literal_cstr(name)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a query on a distributed table must name its key in a literal"));

    // A table of this node alone may have the same name and yet another secret.
    if (!is_distributed(table))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("key %s is local to one node of the cluster", name),
                errhint("Create the key on the coordinator and make it a reference table."));
}

} // namespace uuidx::citus
