#include "core/typeid.hpp"

#include "fuzz.hpp"

using namespace uuidx;

void check(std::string_view input) {
    static const std::regex prefix("([a-z]([a-z_]{0,61}[a-z])?)?");
    static const std::regex valid("([a-z]([a-z_]{0,61}[a-z])?_)?[0-7][0-9a-hjkmnp-tv-z]{25}");
    check_verdict(input, check_prefix(input), prefix);

    TypeId parsed{};
    if (check_verdict(input, parse_typeid(input, parsed), valid).empty())
        return;

    std::string text(max_typeid_length, ' ');
    text.resize(format_prefixed<ulid_length>(parsed.prefix, parsed.id, text.data()));
    assert(text == input);
}
