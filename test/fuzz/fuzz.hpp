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

// The error report reads the character that a status blames.
inline void check_blame(std::string_view input, uuidx::ParseStatus status) {
    if (status.problem == uuidx::ParseStatus::character)
        assert(status.at >= input.data() && status.at < input.data() + input.size());
    if (status.problem == uuidx::ParseStatus::length)
        assert(status.digits != status.wanted);
}
