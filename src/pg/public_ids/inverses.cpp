// The exact inverses that planner/lookups.cpp puts in place of a filter on a public id.
//
// Unlike uuidx_decode() and uuidx_from_typeid(), they take one spelling only and never report bad
// text, so the lookup finds just the rows that the filter would. They check the caller's right to
// the key before they look at the value, so the planner's estimates tell other roles nothing.
#include "pg/compat.hpp"

#include "pg/public_ids/arguments.hpp"
#include "pg/public_ids/key_cache.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/primnodes.h"
#include "utils/array.h"
#include "utils/datum.h"
}

using namespace uuidx;

namespace {

// Each of these checks the arguments after the first, and returns the function from the Datum of a
// public id to the optional stored id.

template <auto unmask>
auto masked(FunctionCallInfo fcinfo) {
    return [&key = masking_key(PG_GETARG_OID(1))](Datum id) {
        return (key.*unmask)(datum_to_id128(id));
    };
}

template <auto decode>
auto encoded(FunctionCallInfo fcinfo) {
    return [&encoding = encoding_of(PG_GETARG_OID(1), text_view(PG_GETARG_DATUM(2)))](Datum id) {
        const std::string_view text = text_view(id);
        return find_capital(text) ? std::nullopt : (encoding.*decode)(text);
    };
}

auto typed(FunctionCallInfo fcinfo) {
    const std::string_view prefix = text_view(PG_GETARG_DATUM(1));
    require_valid_prefix(prefix);
    return [prefix](Datum id) -> std::optional<Id128> {
        if (TypeId parsed; parse_typeid(text_view(id), parsed).ok() && parsed.prefix == prefix)
            return parsed.id;
        return std::nullopt;
    };
}

template <typename Inverse>
Datum find_one(FunctionCallInfo fcinfo, Inverse inverse) {
    return id_or_null(fcinfo, inverse(PG_GETARG_DATUM(0)));
}

template <typename Inverse>
Datum invert_array(ArrayType *array, Inverse inverse, Oid result_type) {
    ArrayIterator values = array_create_iterator(array, 0, nullptr);
    ArrayBuildState *ids = initArrayResult(result_type, CurrentMemoryContext, false);
    Datum value;
    for (bool is_null; array_iterate(values, &value, &is_null);) {
        CHECK_FOR_INTERRUPTS();
        if (const auto id = is_null ? std::nullopt : inverse(value))
            accumArrayResult(ids, id_datum(*id), false, result_type, CurrentMemoryContext);
    }
    return makeArrayResult(ids, CurrentMemoryContext);
}

// A plan that filters or rechecks rows asks for the same array for each row. So each call site
// keeps its first answer, if its key and prefix are constants.
struct FirstCall {
    Datum public_ids;
    Datum ids;
};

void keep_first_call(FmgrInfo *site, FirstCall call) {
    if (site->fn_expr == nullptr || !IsA(site->fn_expr, FuncExpr))
        return;
    for (const ListCell &argument : cells(castNode(FuncExpr, site->fn_expr)->args).subspan(1))
        if (!IsA(argument.ptr_value, Const))
            return;
    MemoryContext caller = MemoryContextSwitchTo(site->fn_mcxt);
    auto *kept = static_cast<FirstCall *>(palloc(sizeof(FirstCall)));
    *kept = {datumCopy(call.public_ids, false, -1), datumCopy(call.ids, false, -1)};
    site->fn_extra = kept;
    MemoryContextSwitchTo(caller);
}

template <typename Inverse>
Datum find_all(FunctionCallInfo fcinfo, Inverse inverse, Oid result_type) {
    ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
    const auto *first = static_cast<FirstCall *>(fcinfo->flinfo->fn_extra);
    if (first && datumIsEqual(first->public_ids, PointerGetDatum(array), false, -1))
        return datumCopy(first->ids, false, -1);

    const Datum ids = invert_array(array, inverse, result_type);
    if (!first)
        keep_first_call(fcinfo->flinfo, {PointerGetDatum(array), ids});
    return ids;
}

} // namespace

SQL_FUNCTION(uuidx_find_masked_uuids) {
    return find_all(fcinfo, masked<&MaskingKey::unmask>(fcinfo), UUIDOID);
}

SQL_FUNCTION(uuidx_find_masked_bigints) {
    return find_all(fcinfo, masked<&MaskingKey::unmask_bigint>(fcinfo), INT8OID);
}

SQL_FUNCTION(uuidx_find_encoded_uuid) {
    return find_one(fcinfo, encoded<&Encoding::decode>(fcinfo));
}

SQL_FUNCTION(uuidx_find_encoded_uuids) {
    return find_all(fcinfo, encoded<&Encoding::decode>(fcinfo), UUIDOID);
}

SQL_FUNCTION(uuidx_find_encoded_bigint) {
    return find_one(fcinfo, encoded<&Encoding::decode_bigint>(fcinfo));
}

SQL_FUNCTION(uuidx_find_encoded_bigints) {
    return find_all(fcinfo, encoded<&Encoding::decode_bigint>(fcinfo), INT8OID);
}

SQL_FUNCTION(uuidx_find_typeid) {
    return find_one(fcinfo, typed(fcinfo));
}

SQL_FUNCTION(uuidx_find_typeids) {
    return find_all(fcinfo, typed(fcinfo), UUIDOID);
}
