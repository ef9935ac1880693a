// uuidx_mask(), uuidx_encode() and their inverses. The key is the second argument of each.
#include "pg/compat.hpp"

#include "pg/public_ids/arguments.hpp"
#include "pg/public_ids/key_cache.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

using namespace uuidx;

namespace {

Datum mask(FunctionCallInfo fcinfo, Id128 id) {
    const auto masked = masking_key(PG_GETARG_OID(1)).mask(id);
    // The message leaves out the id, which is what the caller meant to hide.
    if (!masked)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot mask a UUID that is not version 7"),
                errhint("uuidx_encode() takes a UUID of any version."));
    return id128_to_datum(*masked);
}

Datum mask(FunctionCallInfo fcinfo, int64_t id) {
    return id128_to_datum(masking_key(PG_GETARG_OID(1)).mask_bigint(id));
}

const Encoding &encoding_argument(FunctionCallInfo fcinfo) {
    return encoding_of(PG_GETARG_OID(1), text_view(PG_GETARG_DATUM(2)));
}

template <typename Id>
Datum encode(FunctionCallInfo fcinfo, Id id) {
    const Encoding &encoding = encoding_argument(fcinfo);
    return prefixed_text(encoding.prefix(), [&](char *out) { return encoding.encode(id, out); });
}

// Calls use() with the UUID, ULID or bigint that the text spells.
template <typename Use>
Datum with_id_from_text(const text *input, Use use) {
    const char *id = text_to_cstring(input);
    // A bigint has at most 19 digits.
    if (trim(id).size() >= ulid_length)
        return use(parse_or_report("uuid", parse_ulid, id));
    return use(int64_t{DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(id)))});
}

} // namespace

SQL_FUNCTION(uuidx_mask_uuid) {
    return mask(fcinfo, datum_to_id128(PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(uuidx_mask_bigint) {
    return mask(fcinfo, PG_GETARG_INT64(0));
}

SQL_FUNCTION(uuidx_mask_text) {
    return with_id_from_text(PG_GETARG_TEXT_PP(0), [=](auto id) { return mask(fcinfo, id); });
}

SQL_FUNCTION(uuidx_unmask) {
    const Id128 masked = datum_to_id128(PG_GETARG_DATUM(0));
    return id_or_null(fcinfo, masking_key(PG_GETARG_OID(1)).unmask(masked));
}

SQL_FUNCTION(uuidx_unmask_bigint) {
    const Id128 masked = datum_to_id128(PG_GETARG_DATUM(0));
    return id_or_null(fcinfo, masking_key(PG_GETARG_OID(1)).unmask_bigint(masked));
}

SQL_FUNCTION(uuidx_encode_uuid) {
    return encode(fcinfo, datum_to_id128(PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(uuidx_encode_bigint) {
    return encode<int64_t>(fcinfo, PG_GETARG_INT64(0));
}

SQL_FUNCTION(uuidx_encode_text) {
    return with_id_from_text(PG_GETARG_TEXT_PP(0), [=](auto id) { return encode(fcinfo, id); });
}

SQL_FUNCTION(uuidx_decode) {
    const std::string_view encoded = text_view(PG_GETARG_DATUM(0));
    return id_or_null(fcinfo, encoding_argument(fcinfo).decode(encoded));
}

SQL_FUNCTION(uuidx_decode_bigint) {
    const std::string_view encoded = text_view(PG_GETARG_DATUM(0));
    return id_or_null(fcinfo, encoding_argument(fcinfo).decode_bigint(encoded));
}
