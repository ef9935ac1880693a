#include "pg/types/id_text.hpp"

extern "C" {
#include "mb/pg_wchar.h"
}

namespace uuidx {
namespace {

int character_detail(std::string_view input, const char *at) {
    const int position =
        pg_mbstrlen_with_len(input.data(), static_cast<int>(at - input.data())) + 1;
    const auto *bytes = reinterpret_cast<const unsigned char *>(at);
    if (*bytes >= ' ' && *bytes <= '~')
        return errdetail("Character \"%c\" at position %d is not allowed.", *at, position);

    // A byte order mark or a no-break space would not show between quotes.
    if (GetDatabaseEncoding() == PG_UTF8)
        return errdetail("Character U+%04X at position %d is not allowed.",
                         static_cast<unsigned>(utf8_to_unicode(bytes)), position);
    return errdetail("Byte 0x%02X at position %d is not allowed.", *bytes, position);
}

int cause_detail(std::string_view input, ParseStatus status) {
    switch (status.problem) {
    case ParseStatus::length:
        if (trim(input).empty())
            return errdetail("It is blank. A missing id must be NULL.");
        return errdetail("Its length is %zu digits, but must be %zu.", status.digits,
                         status.wanted);
    case ParseStatus::character:
        return character_detail(input, status.at);
    case ParseStatus::overflow:
        return errdetail("The value overflows 128 bits: its first character must be 0 to 7.");
    case ParseStatus::unclosed:
        return errdetail("It does not end with the closing bracket or quote.");
    case ParseStatus::json_form:
        return errdetail("A JSON object must have the form {\"$oid\": \"...\"}.");
    case ParseStatus::none:
        break;
    }
    return 0;
}

} // namespace

Datum report_invalid_text(const char *type, std::string_view input, ParseStatus status,
                          Node *context) {
    ereturn(context, Datum{0},
            (errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
             errmsg("invalid input syntax for type %s: \"%.*s\"", type,
                    static_cast<int>(input.size()), input.data()),
             cause_detail(input, status)));
}

} // namespace uuidx
