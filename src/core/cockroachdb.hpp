// What CockroachDB's functions need beyond the ULID codec and the rowid layout.
#pragma once

#include <algorithm>

#include "core/ulid.hpp"

namespace uuidx {

// The Fowler/Noll/Vo hashes. FNV-1 multiplies before it takes in a byte, FNV-1a after.
enum class FnvVariant { fnv1, fnv1a };

template <typename Word, FnvVariant variant>
class Fnv {
public:
    constexpr void add(std::string_view bytes) {
        for (const char c : bytes) {
            const auto byte = static_cast<uint8_t>(c);
            hash_ = variant == FnvVariant::fnv1 ? hash_ * prime ^ byte : (hash_ ^ byte) * prime;
        }
    }

    // A 32-bit hash is never negative.
    constexpr int64_t result() const { return static_cast<int64_t>(hash_); }

private:
    static constexpr Word prime{sizeof(Word) == 4 ? 0x01000193 : 0x100000001b3};
    static constexpr uint64_t offset_basis = sizeof(Word) == 4 ? 0x811c9dc5 : 0xcbf29ce484222325;

    Word hash_{offset_basis};
};

// Keeps 122 of the bits, and sets the version and variant of a random UUID.
constexpr Id128 uuid_v4_of(Id128 random) {
    return {(random.high & ~uint64_t{0xf000}) | 0x4000,
            (random.low & low_mask(62)) | uint64_t{0b10} << 62};
}

// A UUID in any of PostgreSQL's spellings or as a URN, with any spaces around it.
constexpr ParseStatus parse_uuid_or_urn(std::string_view text, Id128 &id) {
    constexpr std::string_view urn = "urn:uuid:";
    text = trim(text);
    if (text.size() >= urn.size() &&
        std::equal(urn.begin(), urn.end(), text.begin(),
                   [](char wanted, char c) { return wanted == ascii_lower(c); }))
        text.remove_prefix(urn.size());
    return parse_uuid(text, id);
}

} // namespace uuidx
