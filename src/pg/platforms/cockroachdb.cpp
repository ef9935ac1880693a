// CockroachDB's functions for ids, with its argument and return types.
#include "pg/compat.hpp"

#include "core/fnv.hpp"
#include "core/ulid.hpp"
#include "pg/random.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
}

namespace uuidx {
namespace {

// Allocates a text or bytea of `length` bytes, and calls fill(char *) to write them.
template <typename Fill>
Datum make_string(size_t length, Fill fill) {
    void *value = palloc(VARHDRSZ + length);
    SET_VARSIZE(value, VARHDRSZ + length);
    fill(VARDATA(value));
    return PointerGetDatum(value);
}

Datum id128_to_bytea(Id128 id) {
    return make_string(UUID_LEN, [id](char *out) { id.store(reinterpret_cast<uint8_t *>(out)); });
}

// CockroachDB stores all text as UTF-8. To get the same hashes, we convert text to UTF-8 whatever
// the database's encoding.
std::string_view to_utf8(std::string_view string) {
    const char *converted =
        pg_server_to_any(string.data(), static_cast<int>(string.size()), PG_UTF8);
    return converted == string.data() ? string : converted;
}

// Hashes the concatenation of the arguments. Null arguments are skipped, as in concat(), so that a
// row with a null column still gets a shard. If all are null, so is the result.
template <typename Word, FnvVariant variant>
Datum fnv(FunctionCallInfo fcinfo) {
    ArrayType *arguments = PG_GETARG_ARRAYTYPE_P(0);
    ArrayMetaState layout{};
    layout.element_type = ARR_ELEMTYPE(arguments);
    layout.typlen = -1;
    layout.typalign = TYPALIGN_INT;

    Fnv<Word, variant> hash;
    fcinfo->isnull = true;
    Datum argument;
    bool is_null;
    for (ArrayIterator each = array_create_iterator(arguments, 0, &layout);
         array_iterate(each, &argument, &is_null);) {
        if (is_null)
            continue;
        const std::string_view bytes = text_view(argument);
        hash.add(layout.element_type == TEXTOID ? to_utf8(bytes) : bytes);
        fcinfo->isnull = false;
    }
    return Int64GetDatum(hash.result());
}

} // namespace
} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_ulid_to_uuid) {
    return id128_to_datum(parse_or_report("ulid", parse_ulid, text_view(PG_GETARG_DATUM(0))));
}

SQL_FUNCTION(uuidx_uuid_to_ulid) {
    const Id128 id = datum_to_id128(PG_GETARG_DATUM(0));
    return make_string(ulid_length, [id](char *out) { format_ulid(id, out); });
}

SQL_FUNCTION(uuidx_uuid_v4) {
    return id128_to_bytea(uuid_v4_of({random_word(), random_word()}));
}

SQL_FUNCTION(uuidx_to_uuid) {
    return id128_to_bytea(
        parse_or_report("uuid", parse_uuid_or_urn, text_view(PG_GETARG_DATUM(0))));
}

SQL_FUNCTION(uuidx_from_uuid) {
    const std::string_view bytes = text_view(PG_GETARG_DATUM(0));
    if (bytes.size() != UUID_LEN)
        ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                errmsg("invalid input length for type uuid"),
                errdetail("Expected %d bytes, got %zu.", UUID_LEN, bytes.size()));
    const Datum string = DirectFunctionCall1(uuid_out, PointerGetDatum(bytes.data()));
    return CStringGetTextDatum(DatumGetCString(string));
}

SQL_FUNCTION(uuidx_fnv32) {
    return fnv<uint32_t, FnvVariant::fnv1>(fcinfo);
}

SQL_FUNCTION(uuidx_fnv32a) {
    return fnv<uint32_t, FnvVariant::fnv1a>(fcinfo);
}

SQL_FUNCTION(uuidx_fnv64) {
    return fnv<uint64_t, FnvVariant::fnv1>(fcinfo);
}

SQL_FUNCTION(uuidx_fnv64a) {
    return fnv<uint64_t, FnvVariant::fnv1a>(fcinfo);
}
