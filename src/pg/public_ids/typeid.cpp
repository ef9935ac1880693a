// Between a UUID and its TypeID, which needs no key and hides nothing.
#include "pg/compat.hpp"

#include "core/typeid.hpp"
#include "pg/public_ids/arguments.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

using namespace uuidx;

SQL_FUNCTION(uuidx_to_typeid) {
    const Id128 id = datum_to_id128(PG_GETARG_DATUM(0));
    const std::string_view prefix = text_view(PG_GETARG_DATUM(1));
    require_valid_prefix(prefix);
    return prefixed_text(prefix,
                         [&](char *out) { return format_prefixed<ulid_length>(prefix, id, out); });
}

SQL_FUNCTION(uuidx_from_typeid) {
    const std::string_view input = text_view(PG_GETARG_DATUM(0));
    const std::string_view wanted = text_view(PG_GETARG_DATUM(1));
    TypeId parsed;
    const ParseStatus status = parse_typeid(input, parsed);
    if (status.ok() && parsed.prefix == wanted)
        return id128_to_datum(parsed.id);

    const bool is_too_long = parsed.prefix.size() > max_prefix_length;
    if (!status.ok() && !is_too_long)
        return report_invalid_text("TypeID", input, status);
    ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
            errmsg("invalid input syntax for type TypeID: \"%s\"",
                   pnstrdup(input.data(), input.size())),
            is_too_long ? errdetail("Its prefix is longer than %zu characters.", max_prefix_length)
                        : errdetail("Its prefix is \"%s\", but must be \"%s\".",
                                    pnstrdup(input.data(), parsed.prefix.size()),
                                    pnstrdup(wanted.data(), wanted.size())));
}
