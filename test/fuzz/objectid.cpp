#include "core/objectid.hpp"

#include "fuzz.hpp"

using namespace uuidx;

void check(std::string_view input) {
    static const std::regex valid =
        grammar(R"((?:\\x)?([0-9a-f]{24})|objectid\(\s*(["']?)([0-9a-f]{24})\2\s*\))"
                R"(|\{\s*(["']?)\$oid\4\s*:\s*(["']?)([0-9a-f]{24})\5\s*\})");

    ObjectId id{};
    const Match match = check_verdict(input, parse_objectid(input, id), valid);
    if (match.empty())
        return;

    std::string text(ObjectId::text_length, ' ');
    format_objectid(id, text.data());
    assert(text == lower(match[1].str() + match[3].str() + match[6].str()));
}
