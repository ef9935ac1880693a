// What the text forms of ids share: digit tables, surrounding spaces, and how a parse can fail.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace uuidx {

// What a parser returns. Parsers raise no errors; pg/types/id_text.hpp turns a status into one.
struct ParseStatus {
    enum Problem : uint8_t { none, length, character, overflow, unclosed, json_form };

    Problem problem = none;
    const char *at = nullptr; // character: where it is in the input
    size_t digits = 0;        // length: how many there are
    size_t wanted = 0;        // length: how many there should be

    constexpr bool ok() const { return problem == none; }

    static constexpr ParseStatus bad_character(const char *at) { return {character, at}; }

    static constexpr ParseStatus bad_length(size_t digits, size_t wanted) {
        return {length, nullptr, digits, wanted};
    }
};

constexpr char ascii_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// The digits of a base, read in either letter case.
class Alphabet {
public:
    // The value of a character that is not a digit. No digit has this bit, so a parser can OR the
    // values together and test once per id.
    static constexpr uint8_t invalid = 0x80;

    constexpr explicit Alphabet(std::string_view digits) : digits_(digits.data()) {
        for (size_t c = 0; c < values_.size(); c++) {
            values_[c] = invalid;
            for (size_t value = 0; value < digits.size(); value++)
                if (ascii_lower(digits[value]) == ascii_lower(static_cast<char>(c)))
                    values_[c] = static_cast<uint8_t>(value);
        }
    }

    constexpr char digit(uint64_t value) const { return digits_[value]; }
    constexpr uint8_t value(char c) const { return values_[static_cast<uint8_t>(c)]; }

    // How many digits the text starts with.
    constexpr size_t leading_digits(std::string_view text) const {
        size_t count = 0;
        while (count < text.size() && value(text[count]) != invalid)
            count++;
        return count;
    }

    // Finds the fault in text that is known not to be `wanted` digits.
    constexpr ParseStatus fault(std::string_view text, size_t wanted) const {
        const size_t digits = leading_digits(text);
        return digits < text.size() ? ParseStatus::bad_character(&text[digits])
                                    : ParseStatus::bad_length(digits, wanted);
    }

private:
    const char *digits_;
    std::array<uint8_t, 256> values_{};
};

inline constexpr Alphabet hexadecimal{"0123456789abcdef"};

// Removes the surrounding white space that PostgreSQL's numeric types ignore.
constexpr std::string_view trim(std::string_view text) {
    const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
    while (!text.empty() && is_space(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && is_space(text.back()))
        text.remove_suffix(1);
    return text;
}

// Whether the text starts with the lower-case word, in either letter case.
constexpr bool starts_with_word(std::string_view text, std::string_view word) {
    return text.size() >= word.size() &&
           std::equal(word.begin(), word.end(), text.begin(),
                      [](char wanted, char c) { return wanted == ascii_lower(c); });
}

// If the text starts with `open`, removes that and the `close` at its end. Returns false only if
// that `close` is missing.
constexpr bool unwrap(std::string_view &text, char open, char close) {
    if (!text.starts_with(open))
        return true;
    text.remove_prefix(1);
    if (!text.ends_with(close))
        return false;
    text.remove_suffix(1);
    return true;
}

// Takes off the \x that starts the text form of a bytea, and says whether it was there.
constexpr bool strip_bytea_prefix(std::string_view &text) {
    if (!starts_with_word(text, "\\x"))
        return false;
    text.remove_prefix(2);
    return true;
}

} // namespace uuidx
