// The text form of a ULID: 128 bits as 26 digits of Crockford's base 32.
#pragma once

#include "core/uuid.hpp"

namespace uuidx {

inline constexpr size_t ulid_length = 26;
inline constexpr Alphabet base32{"0123456789ABCDEFGHJKMNPQRSTVWXYZ"};

// The two digits of every ten bits. Writing pairs takes half the time.
inline constexpr auto base32_pairs = [] {
    std::array<std::array<char, 2>, 1024> pairs{};
    for (size_t bits = 0; bits < pairs.size(); bits++)
        pairs[bits] = {base32.digit(bits >> 5), base32.digit(bits & 31)};
    return pairs;
}();

// Writes ulid_length characters and no terminator.
inline void format_ulid(Id128 id, char *out) {
#pragma GCC unroll 13
    for (size_t end = ulid_length; end > 0; end -= 2) {
        std::memcpy(out + end - 2, base32_pairs[id.low & 1023].data(), 2);
        id = {id.high >> 10, id.high << 54 | id.low >> 10};
    }
}

// The 26 digits alone, in either letter case.
constexpr ParseStatus parse_base32(std::string_view text, Id128 &id) {
    if (text.size() != ulid_length)
        return base32.fault(text, ulid_length);
    Id128 bits{};
    uint8_t seen = 0;
#pragma GCC unroll 26
    for (size_t i = 0; i < ulid_length; i++) {
        const uint8_t value = base32.value(text[i]);
        seen |= value;
        bits = {bits.high << 5 | bits.low >> 59, bits.low << 5 | value};
    }
    if (seen & Alphabet::invalid)
        return base32.fault(text, ulid_length);
    id = bits;
    // 26 digits hold 130 bits.
    return {base32.value(text[0]) > 7 ? ParseStatus::overflow : ParseStatus::none};
}

// Whether the text is meant as a UUID, well formed or not, so that an error blames the right thing.
constexpr bool looks_like_uuid(std::string_view text) {
    if (text.size() == ulid_length)
        return false;
    const size_t digits = hexadecimal.leading_digits(text);
    return digits == text.size() ? digits == 32
                                 : text[0] == '{' || (digits >= 4 && text[digits] == '-');
}

// A ULID in its own spelling or a UUID's, with any spaces around it.
constexpr ParseStatus parse_ulid(std::string_view text, Id128 &id) {
    text = trim(text);
    return looks_like_uuid(text) ? parse_uuid(text, id) : parse_base32(text, id);
}

} // namespace uuidx
