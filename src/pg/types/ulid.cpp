// The ulid type. It is stored as a uuid is, so core's functions compare, hash and send it.
#include "pg/postgres.hpp"

#include "core/ulid.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

using namespace uuidx;

SQL_FUNCTION(uuidx_ulid_in) {
    const std::string_view input = PG_GETARG_CSTRING(0);
    Id128 id;
    if (const ParseStatus status = parse_ulid(input, id); !status.ok())
        return report_invalid_text("ulid", input, status, fcinfo->context);
    return id128_to_datum(id);
}

SQL_FUNCTION(uuidx_ulid_out) {
    auto *out = static_cast<char *>(palloc(ulid_length + 1));
    format_ulid(datum_to_id128(PG_GETARG_DATUM(0)), out);
    out[ulid_length] = '\0';
    PG_RETURN_CSTRING(out);
}

SQL_FUNCTION(uuidx_ulid_smaller) {
    return PG_GETARG_DATUM(datum_to_id128(PG_GETARG_DATUM(1)) < datum_to_id128(PG_GETARG_DATUM(0)));
}

SQL_FUNCTION(uuidx_ulid_larger) {
    return PG_GETARG_DATUM(datum_to_id128(PG_GETARG_DATUM(1)) > datum_to_id128(PG_GETARG_DATUM(0)));
}
