// Reading ids from text, and reporting text that is not an id.
#pragma once

#include "pg/compat.hpp"

#include "core/id_text.hpp"

namespace uuidx {

// The bytes of a text or bytea.
inline std::string_view text_view(Datum datum) {
    // Testing first saves a call for all but compressed and out-of-line values.
    const auto *value = reinterpret_cast<const text *>(DatumGetPointer(datum));
    if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value))
        value = DatumGetTextPP(datum);
    return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

// Raises 22P02, with the cause as its detail. If `context` takes soft errors, as an input
// function's fcinfo->context may, it saves the error there and returns.
[[gnu::cold]] Datum report_invalid_text(const char *type, std::string_view input,
                                        ParseStatus status, Node *context = nullptr);

// Parses the input, or raises 22P02. For callers that have no use for soft errors.
template <typename Id>
Id parse_or_report(const char *type, ParseStatus (*parse)(std::string_view, Id &),
                   std::string_view input) {
    Id id{};
    if (const ParseStatus status = parse(input, id); !status.ok())
        report_invalid_text(type, input, status);
    return id;
}

} // namespace uuidx
