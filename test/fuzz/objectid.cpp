#include "core/objectid.hpp"

#include "fuzz.hpp"

using namespace uuidx;

void check(std::string_view input) {
    static const std::regex valid =
        grammar(R"(([0-9a-f]{24})|objectid\(\s*(["']?)([0-9a-f]{24})\2\s*\))");

    ObjectId id{};
    const ParseStatus status = parse_objectid(input, id);
    check_blame(input, status);
    std::match_results<std::string_view::const_iterator> match;
    const bool is_valid = std::regex_match(input.begin(), input.end(), match, valid);
    assert(status.ok() == is_valid);
    if (!is_valid)
        return;

    std::string text(ObjectId::text_length, ' ');
    format_objectid(id, text.data());
    assert(text == lower(match[1].str() + match[3].str()));
}
