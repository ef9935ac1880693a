// The text form of a ULID: 128 bits as 26 digits of Crockford's base 32.
#pragma once

#include "core/uuid.hpp"

namespace uuidx {

inline constexpr size_t ulid_length = 26;
inline constexpr Alphabet base32{"0123456789ABCDEFGHJKMNPQRSTVWXYZ"};

// The pair of digits for each 10-bit value. Writing two digits at once halves the time to format an
// id.
inline constexpr auto base32_pairs = [] {
    std::array<std::array<char, 2>, 1024> pairs{};
    for (size_t bits = 0; bits < pairs.size(); bits++)
        pairs[bits] = {base32.digit(bits >> 5), base32.digit(bits & 31)};
    return pairs;
}();

enum class LetterCase : uint8_t { upper, lower };

// Writes the number as `length` digits, with no terminator.
template <size_t length, LetterCase letters>
void format_base32(Id128 id, char *out) {
    // This bit makes an ASCII letter lower case, and every decimal digit has it already.
    constexpr uint16_t case_bits = letters == LetterCase::lower ? 0x2020 : 0;
#pragma GCC unroll 13
    for (size_t end = length; end >= 2; end -= 2) {
        const uint16_t pair = std::bit_cast<uint16_t>(base32_pairs[id.low & 1023]) | case_bits;
        std::memcpy(out + end - 2, &pair, 2);
        id = {id.high >> 10, id.high << 54 | id.low >> 10};
    }
    if (length % 2 == 1)
        out[0] = static_cast<char>(base32.digit(id.low & 31) | case_bits);
}

// Writes ulid_length characters and no terminator.
inline void format_ulid(Id128 id, char *out) {
    format_base32<ulid_length, LetterCase::upper>(id, out);
}

// Parses exactly `length` digits, in either letter case.
template <size_t length = ulid_length>
constexpr ParseStatus parse_base32(std::string_view text, Id128 &id) {
    if (text.size() != length)
        return base32.fault(text, length);
    // Collect the digits in three words of 12 digits (60 bits) each, with the last digits in
    // parts[0]. Shifting three independent words is faster than shifting one long number.
    std::array<uint64_t, 3> parts{};
    uint8_t seen = 0;
#pragma GCC unroll 26
    for (size_t i = 0; i < length; i++) {
        const uint8_t value = base32.value(text[i]);
        seen |= value;
        uint64_t &part = parts[(length - 1 - i) / 12];
        part = part << 5 | value;
    }
    if (seen & Alphabet::invalid)
        return base32.fault(text, length);
    id = {parts[2] << 56 | parts[1] >> 4, parts[1] << 60 | parts[0]};
    // 26 digits hold 130 bits, so the top two must be zero.
    return {parts[2] > 0xff ? ParseStatus::overflow : ParseStatus::none};
}

// Whether the text seems meant as a UUID, even a malformed one. This picks the parser, so that an
// error describes what is wrong with the spelling that the user intended.
constexpr bool looks_like_uuid(std::string_view text) {
    if (text.size() == ulid_length)
        return false;
    const size_t digits = hexadecimal.leading_digits(text);
    return digits == text.size() ? digits == 32
                                 : text[0] == '{' || (digits >= 4 && text[digits] == '-');
}

// Parses a ULID that is written in base 32, as a UUID or as a bytea. Ignores surrounding spaces.
constexpr ParseStatus parse_ulid(std::string_view text, Id128 &id) {
    text = trim(text);
    if (strip_bytea_prefix(text))
        return text.size() == 32 && hexadecimal.leading_digits(text) == 32
                   ? parse_uuid(text, id)
                   : hexadecimal.fault(text, 32);
    return looks_like_uuid(text) ? parse_uuid(text, id) : parse_base32(text, id);
}

} // namespace uuidx
