// What the fuzzers share. Each checks its parser against a regular expression for the same grammar.
#pragma once

#include <cassert>
#include <regex>
#include <string>

#include "core/id_text.hpp"

void check(std::string_view input);

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is a single file
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check({reinterpret_cast<const char *>(data), size});
    return 0;
}

inline std::regex grammar(const std::string &pattern) {
    return std::regex("\\s*(?:" + pattern + ")\\s*", std::regex::icase | std::regex::optimize);
}

inline std::string lower(std::string text) {
    std::transform(text.begin(), text.end(), text.begin(), uuidx::ascii_lower);
    return text;
}

using Match = std::match_results<std::string_view::const_iterator>;

// Checks that the parser took the input exactly if the grammar does. The match is empty if not.
inline Match check_verdict(std::string_view input, uuidx::ParseStatus status,
                           const std::regex &valid) {
    // The error report reads the character that a status blames.
    if (status.problem == uuidx::ParseStatus::character)
        assert(status.at >= input.data() && status.at < input.data() + input.size());
    if (status.problem == uuidx::ParseStatus::length)
        assert(status.digits != status.wanted);

    Match match;
    const bool is_valid = std::regex_match(input.begin(), input.end(), match, valid);
    assert(status.ok() == is_valid);
    return match;
}
