#include "pg/foreign_keys/column.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/typcache.h"
}

namespace uuidx::foreign_keys {
namespace {

bool is_integer(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

} // namespace

Oid collation_of(const Column &column) {
    Oid type;
    int32 modifier;
    Oid collation;
    get_atttypetypmodcoll(column.table, column.number, &type, &modifier, &collation);
    return collation;
}

std::optional<Datum> convert(Datum value, const Column &from, const Column &to) {
    if (from.type == to.type || !is_integer(from.type))
        return value;
    const int64 number = from.type == INT8OID   ? DatumGetInt64(value)
                         : from.type == INT4OID ? DatumGetInt32(value)
                                                : DatumGetInt16(value);
    if (to.type == INT8OID)
        return Int64GetDatum(number);
    if (to.type == INT4OID && number == int32(number))
        return Int32GetDatum(int32(number));
    if (to.type == INT2OID && number == int16(number))
        return Int16GetDatum(int16(number));
    return {};
}

bool have_matching_types(const Column &child, const Column &parent) {
    if (is_integer(child.type) && is_integer(parent.type))
        return true;
    // Two types that share an equality operator, as text and varchar do, are stored alike. That
    // does not follow for an operator on a pseudo-type, such as anyenum.
    const TypeCacheEntry *ours = lookup_type_cache(child.type, TYPECACHE_EQ_OPR);
    const TypeCacheEntry *theirs = lookup_type_cache(parent.type, TYPECACHE_EQ_OPR);
    return OidIsValid(get_array_type(child.type)) &&
           (child.type == parent.type || (ours->eq_opr == theirs->eq_opr &&
                                          get_typtype(ours->btree_opintype) != TYPTYPE_PSEUDO));
}

void check_types(const Column &child, const Column &parent) {
    if (!have_matching_types(child, parent))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" of type %s cannot reference column \"%s\" of type %s",
                       child.name(), format_type_be(child.type), parent.name(),
                       format_type_be(parent.type)),
                errhint("Give both columns the same scalar type."));

    const std::array collations{collation_of(child), collation_of(parent)};
    for (const Oid collation : collations)
        if (collations[0] != collations[1] && !get_collation_isdeterministic(collation))
            ereport(
                ERROR, errcode(ERRCODE_COLLATION_MISMATCH),
                errmsg("column \"%s\" cannot reference column \"%s\", which has another collation",
                       child.name(), parent.name()),
                errdetail("Collation \"%s\" is nondeterministic.", get_collation_name(collation)));
}

} // namespace uuidx::foreign_keys
