// The BSON ObjectId: 32 bits of Unix seconds, 40 random bits per process, 24 bits of counter.
#pragma once

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"
#include "core/id_text.hpp"

namespace uuidx {

struct ObjectId {
    static constexpr size_t size = 12;
    static constexpr size_t text_length = 2 * size;

    uint32_t seconds;
    uint64_t rest;

    // Reads the 12 bytes as two 8-byte words, which overlap by four bytes. store() does likewise.
    static ObjectId load(const uint8_t *bytes) {
        return {static_cast<uint32_t>(load_be64(bytes) >> 32), load_be64(bytes + 4)};
    }

    void store(uint8_t *bytes) const {
        store_be64(bytes, uint64_t{seconds} << 32);
        store_be64(bytes + 4, rest);
    }

    constexpr auto operator<=>(const ObjectId &) const = default;
};

// Writes ObjectId::text_length characters and no terminator.
constexpr void format_objectid(ObjectId id, char *out) {
#pragma GCC unroll 24
    for (size_t i = ObjectId::text_length; i-- > 0;) {
        out[i] = hexadecimal.digit(id.rest & 15);
        id = {id.seconds >> 4, uint64_t{id.seconds} << 60 | id.rest >> 4};
    }
}

// Takes off surrounding spaces, then any pair of double or single quotes. False if one is unclosed.
constexpr bool unquote(std::string_view &text) {
    text = trim(text);
    const char quote = text.starts_with('"') ? '"' : '\'';
    return unwrap(text, quote, quote);
}

// Takes off what tools put around the digits: the MongoDB shell's ObjectId("..."), mongoexport's
// {"$oid": "..."} or bytea's \x. The quotes may also be single, as Python prints them, or missing.
constexpr ParseStatus strip_objectid_wrapper(std::string_view &text) {
    if (constexpr std::string_view call = "objectid("; starts_with_word(text, call)) {
        text.remove_prefix(call.size() - 1);
        if (!unwrap(text, '(', ')') || !unquote(text))
            return {ParseStatus::unclosed};
    } else if (text.starts_with('{')) {
        if (!unwrap(text, '{', '}'))
            return {ParseStatus::unclosed};
        const size_t colon = text.find(':');
        if (colon == std::string_view::npos)
            return {ParseStatus::json_form};
        std::string_view key(text.data(), colon);
        text.remove_prefix(colon + 1);
        if (!unquote(key) || key.size() != 4 || !starts_with_word(key, "$oid") || !unquote(text))
            return {ParseStatus::json_form};
    } else {
        strip_bytea_prefix(text);
    }
    return {};
}

// 24 hexadecimal digits in either letter case, bare or wrapped, with any spaces around them.
constexpr ParseStatus parse_objectid(std::string_view text, ObjectId &id) {
    text = trim(text);
    if (const ParseStatus status = strip_objectid_wrapper(text); !status.ok())
        return status;

    if (text.size() != ObjectId::text_length)
        return hexadecimal.fault(text, ObjectId::text_length);
    ObjectId bits{};
    uint8_t seen = 0;
#pragma GCC unroll 24
    for (size_t i = 0; i < ObjectId::text_length; i++) {
        const uint8_t value = hexadecimal.value(text[i]);
        seen |= value;
        if (i < 8)
            bits.seconds = bits.seconds << 4 | value;
        else
            bits.rest = bits.rest << 4 | value;
    }
    if (seen & Alphabet::invalid)
        return hexadecimal.fault(text, ObjectId::text_length);
    id = bits;
    return {};
}

// Hash indexes and partitions store the results, so this function can never change. Unlike
// PostgreSQL's hash_any(), it is the same in either byte order. The constant keeps its results
// independent of shard_of()'s.
constexpr uint64_t hash_of(ObjectId id, uint64_t seed) {
    return mix64(mix64(id.seconds + seed + 0x9e3779b97f4a7c15) ^ id.rest);
}

// The abbreviated sort key of an id: 64 bits whose order never contradicts that of the ids.
//
// The id's leading 64 bits would make a poor key, because they are the same in all ids that one
// process makes in a second. Instead the key is the id's distance from `pivot`, which can be any id
// of the sort. The distance is stored like a floating-point number: a sign, 7 bits of exponent and
// 56 of mantissa.
constexpr uint64_t sort_key(ObjectId id, ObjectId pivot) {
    const auto [low, high] = std::minmax(id, pivot);
    const uint64_t rest = high.rest - low.rest;
    const uint64_t seconds = high.seconds - low.seconds - (high.rest < low.rest);
    const uint64_t width = seconds ? 64 + std::bit_width(seconds) : std::bit_width(rest);

    uint64_t distance = rest;
    if (width > 56) {
        const uint64_t exponent = width - 56;
        distance = exponent << 56 | seconds << (64 - exponent) | rest >> exponent;
    }
    constexpr uint64_t middle = uint64_t{1} << 63;
    return id < pivot ? middle - distance : middle + distance;
}

// Makes the ObjectIds of one process.
class ObjectIdGenerator {
public:
    constexpr explicit ObjectIdGenerator(uint64_t random)
        : process_(random >> counter_bits), counter_(random) {}

    // The specification lets ids repeat when the counter wraps within a second, or the clock
    // returns to a second that was used. We avoid both by changing the 40 bits of the process.
    constexpr ObjectId next(uint32_t seconds) {
        if (seconds < second_ || (seconds == second_ && made_ > low_mask(counter_bits))) {
            process_++;
            made_ = 0;
        } else if (seconds > second_) {
            made_ = 0;
        }
        second_ = seconds;
        made_++;
        return {seconds, process_ << counter_bits | (counter_++ & low_mask(counter_bits))};
    }

private:
    static constexpr int counter_bits = 24;

    uint64_t process_;
    uint64_t counter_;
    uint32_t second_ = 0;
    uint32_t made_ = 0; // in second_, under process_
};

} // namespace uuidx
