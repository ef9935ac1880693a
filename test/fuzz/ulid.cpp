#include "core/ulid.hpp"

#include "fuzz.hpp"

using namespace uuidx;

void check(std::string_view input) {
    static const std::string uuid = "(?:[0-9a-f]{4}-?){7}[0-9a-f]{4}";
    static const std::regex valid = grammar("([0-7][0-9a-hjkmnp-tv-z]{25})|(" + uuid + ")|\\{(" +
                                            uuid + ")\\}|\\\\x([0-9a-f]{32})");

    Id128 id{};
    const Match match = check_verdict(input, parse_ulid(input, id), valid);
    if (match.empty())
        return;

    if (match[1].matched) {
        std::string text(ulid_length, ' ');
        format_ulid(id, text.data());
        assert(lower(text) == lower(match[1]));
    } else {
        std::string digits = match[2].str() + match[3].str() + match[4].str();
        std::erase(digits, '-');
        assert(id.high == std::stoull(digits.substr(0, 16), nullptr, 16));
        assert(id.low == std::stoull(digits.substr(16), nullptr, 16));
    }
}
