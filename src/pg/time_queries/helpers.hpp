// What the planner's side of the time operators finds in the catalogs.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/parse_func.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace uuidx {

// A function of uuidx_internal.
inline Oid internal_function(const char *name, std::initializer_list<Oid> arguments) {
    List *qualified =
        lappend(lappend(NIL, makeString(pstrdup("uuidx_internal"))), makeString(pstrdup(name)));
    return LookupFuncName(qualified, static_cast<int>(arguments.size()), arguments.begin(), false);
}

// The type of id that one of our functions takes first.
inline Oid id_type_of(Oid function) {
    Oid *arguments;
    int count;
    get_func_signature(function, &arguments, &count);
    return arguments[0];
}

// The function (time, strategy) that gives the inclusive bound on ids of that type.
Oid bound_function(Oid type);

inline Oid btree_family(Oid type) {
    return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

inline Oid btree_operator(Oid type, int16 strategy) {
    return get_opfamily_member(btree_family(type), type, type, strategy);
}

} // namespace uuidx
