// TypeIDs, as version 0.3.0 of their specification has them: a prefix, an underscore, and a UUID as
// 26 lower-case digits of base 32. An empty prefix has no underscore.
#pragma once

#include "core/ulid.hpp"

namespace uuidx {

inline constexpr size_t max_prefix_length = 63;
inline constexpr size_t max_typeid_length = max_prefix_length + 1 + ulid_length;

struct TypeId {
    std::string_view prefix;
    Id128 id;
};

// A valid prefix has lower-case letters, and underscores between them. On failure, the status
// points to the first character that is not allowed or is past max_prefix_length.
constexpr ParseStatus check_prefix(std::string_view prefix) {
    for (size_t i = 0; i < prefix.size(); i++) {
        const bool is_letter = prefix[i] >= 'a' && prefix[i] <= 'z';
        const bool is_inner_underscore = prefix[i] == '_' && i > 0 && i + 1 < prefix.size();
        if (i == max_prefix_length || !(is_letter || is_inner_underscore))
            return ParseStatus::bad_character(&prefix[i]);
    }
    return {};
}

// The first upper-case letter, or null.
constexpr const char *find_capital(std::string_view text) {
    for (const char &c : text)
        if (c != ascii_lower(c))
            return &c;
    return nullptr;
}

// Writes a valid prefix, its underscore and the digits, with no terminator. Returns the length.
template <size_t digits>
size_t format_prefixed(std::string_view prefix, Id128 id, char *out) {
    char *next = std::copy(prefix.begin(), prefix.end(), out);
    if (!prefix.empty())
        *next++ = '_';
    format_base32<digits, LetterCase::lower>(id, next);
    return next + digits - out;
}

// The specification allows one spelling only: no capitals, and no surrounding spaces. Sets
// result.prefix even if the text is not a valid TypeID.
constexpr ParseStatus parse_typeid(std::string_view text, TypeId &result) {
    result.prefix = {};
    if (const size_t underscore = text.rfind('_'); underscore != std::string_view::npos) {
        if (underscore == 0)
            return ParseStatus::bad_character(text.data());
        result.prefix = {text.data(), underscore};
        text.remove_prefix(underscore + 1);
    }
    if (const ParseStatus status = check_prefix(result.prefix); !status.ok())
        return status;
    if (const char *capital = find_capital(text))
        return ParseStatus::bad_character(capital);
    return parse_base32(text, result.id);
}

} // namespace uuidx
