// The casts from bytea to ulid and objectid. The casts back are the types' send functions.
#include "pg/compat.hpp"

#include "pg/types/id_text.hpp"
#include "pg/types/objectid_datum.hpp"
#include "pg/types/uuid_datum.hpp"

using namespace uuidx;

namespace {

// Both types are stored as their bytes, so the cast is a copy.
Datum id_from_bytea(FunctionCallInfo fcinfo, const char *type, size_t wanted) {
    const std::string_view bytes = text_view(PG_GETARG_DATUM(0));
    if (bytes.size() != wanted)
        ereturn(fcinfo->context, Datum{0},
                (errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                 errmsg("invalid input length for type %s", type),
                 errdetail("Its length is %zu bytes, but must be %zu.", bytes.size(), wanted)));
    PG_RETURN_POINTER(std::memcpy(palloc(wanted), bytes.data(), wanted));
}

} // namespace

SQL_FUNCTION(uuidx_ulid_from_bytea) {
    return id_from_bytea(fcinfo, "ulid", UUID_LEN);
}

SQL_FUNCTION(uuidx_objectid_from_bytea) {
    return id_from_bytea(fcinfo, "objectid", ObjectId::size);
}
