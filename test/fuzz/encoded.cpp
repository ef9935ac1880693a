#include "core/public_ids.hpp"

#include "fuzz.hpp"

using namespace uuidx;

namespace {

// Decoding takes just what the grammar does, and encoding the result gives the input back.
template <typename Id>
void check_decoded(std::string_view input, const Encoding &encoding, std::optional<Id> id,
                   const std::regex &valid) {
    assert(id.has_value() == std::regex_match(input.begin(), input.end(), valid));
    if (!id)
        return;
    std::string text(max_typeid_length, ' ');
    text.resize(encoding.encode(*id, text.data()));
    assert(text == lower(std::string(input)));
}

struct Form {
    Form(const std::string &prefix, const std::string &start)
        : encoding(EncodingKey(std::array<uint8_t, secret_size>{}), prefix),
          uuid(start + "[0-7][0-9a-hjkmnp-tv-z]{25}", std::regex::icase),
          bigint(start + "[0-9a-f][0-9a-hjkmnp-tv-z]{12}", std::regex::icase) {}

    Encoding encoding;
    std::regex uuid;
    std::regex bigint;
};

} // namespace

void check(std::string_view input) {
    static const Form forms[] = {{"", ""}, {"ord", "ord_"}, {"line_item", "line_item_"}};
    for (const auto &[encoding, uuid, bigint] : forms) {
        check_decoded(input, encoding, encoding.decode(input), uuid);
        check_decoded(input, encoding, encoding.decode_bigint(input), bigint);
    }
}
