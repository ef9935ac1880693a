// UUIDs of any version: their version bits and their text forms.
#pragma once

#include <optional>

#include "core/bytes.hpp"
#include "core/id_text.hpp"

namespace uuidx {

// Returns nullopt unless the UUID is of the variant that RFC 9562 describes.
constexpr std::optional<int> uuid_version(Id128 id) {
    if (id.low >> 62 != 0b10)
        return std::nullopt;
    return static_cast<int>(id.high >> 12 & 0xf);
}

// Keeps 122 of the bits, and sets the version and variant of a random UUID.
constexpr Id128 uuid_v4_of(Id128 random) {
    return {(random.high & ~uint64_t{0xf000}) | 0x4000,
            (random.low & low_mask(62)) | uint64_t{0b10} << 62};
}

// The spellings that PostgreSQL's uuid type takes: 32 hexadecimal digits, optionally in braces,
// with an optional hyphen between any two groups of four.
constexpr ParseStatus parse_uuid(std::string_view text, Id128 &id) {
    if (!unwrap(text, '{', '}'))
        return {ParseStatus::unclosed};
    id = {};
    size_t digits = 0;
    bool hyphen_fits = false;
    for (const char &c : text) {
        if (const uint8_t value = hexadecimal.value(c); value != Alphabet::invalid) {
            id = {id.high << 4 | id.low >> 60, id.low << 4 | value};
            hyphen_fits = ++digits % 4 == 0 && digits < 32;
        } else if (c == '-' && hyphen_fits) {
            hyphen_fits = false;
        } else {
            return ParseStatus::bad_character(&c);
        }
    }
    return digits == 32 ? ParseStatus{} : ParseStatus::bad_length(digits, 32);
}

// Like parse_uuid(), but also accepts the prefix "urn:uuid:" and surrounding spaces.
constexpr ParseStatus parse_uuid_or_urn(std::string_view text, Id128 &id) {
    constexpr std::string_view urn = "urn:uuid:";
    text = trim(text);
    if (starts_with_word(text, urn))
        text.remove_prefix(urn.size());
    return parse_uuid(text, id);
}

} // namespace uuidx
