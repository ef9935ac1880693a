// The keyed, reversible mappings between stored ids and public ones. A masked id is a version 4
// UUID, and an encoded id is a prefix and digits of base 32.
//
// Users publish the results, so the mappings can never change. docs/public-ids-spec.md specifies
// them.
#pragma once

#include <optional>

#include "core/feistel.hpp"
#include "core/typeid.hpp"

namespace uuidx {

// The 122 bits of a UUID that are neither version nor variant, in their order, cut in the middle.
struct FreeBits {
    static constexpr int half = 61;

    uint64_t left;
    uint64_t right;

    // Returns nullopt if the UUID is of another version or variant.
    static constexpr std::optional<FreeBits> of(Id128 id, int version) {
        if (uuid_version(id) != version)
            return std::nullopt;
        return FreeBits{(id.high >> 16) << 13 | (id.high & 0xfff) << 1 | (id.low >> half & 1),
                        id.low & low_mask(half)};
    }

    constexpr Id128 as_uuid(uint64_t version) const {
        return {(left >> 13) << 16 | version << 12 | (left >> 1 & 0xfff),
                uint64_t{0b10} << 62 | (left & 1) << half | right};
    }
};

// Masks and unmasks ids with one secret. A function returns nullopt for an id that it cannot map: a
// UUID of the wrong version, or one that mask_bigint() did not make.
class MaskingKey {
public:
    explicit MaskingKey(Secret secret)
        : uuids_(secret, "uuidx mask uuid"), bigints_(secret, "uuidx mask bigint") {}

    std::optional<Id128> mask(Id128 id) const {
        if (const auto bits = FreeBits::of(id, stored_version))
            return uuids_.forward(*bits).as_uuid(public_version);
        return std::nullopt;
    }

    std::optional<Id128> unmask(Id128 id) const {
        if (const auto bits = FreeBits::of(id, public_version))
            return uuids_.backward(*bits).as_uuid(stored_version);
        return std::nullopt;
    }

    // A bigint fills the low 64 bits. The 58 zeros above them tell a real id from a made-up one.
    Id128 mask_bigint(int64_t id) const {
        const auto word = static_cast<uint64_t>(id);
        const FreeBits bits{word >> FreeBits::half, word & low_mask(FreeBits::half)};
        return bigints_.forward(bits).as_uuid(public_version);
    }

    std::optional<int64_t> unmask_bigint(Id128 id) const {
        const auto masked = FreeBits::of(id, public_version);
        if (!masked)
            return std::nullopt;
        const FreeBits bits = bigints_.backward(*masked);
        if (bits.left >> (64 - FreeBits::half) != 0)
            return std::nullopt;
        return static_cast<int64_t>(bits.left << FreeBits::half | bits.right);
    }

private:
    static constexpr int stored_version = 7;
    static constexpr int public_version = 4;

    Feistel uuids_;
    Feistel bigints_;
};

// The ciphers for encoded ids that depend only on the secret. Encoding derives from them the
// ciphers for one prefix.
struct EncodingKey {
    explicit EncodingKey(Secret secret)
        : uuids(secret, "uuidx encode uuid"), bigints(secret, "uuidx encode bigint") {}

    Feistel uuids;
    Feistel bigints;
};

// Encodes and decodes with one secret and one prefix. Decoding takes either letter case.
class Encoding {
public:
    static constexpr size_t bigint_digits = 13;

    Encoding() = default;

    // The prefix must be valid.
    Encoding(const EncodingKey &key, std::string_view prefix)
        : uuids_(key.uuids.tweaked(prefix)), bigints_(key.bigints.tweaked(prefix)),
          prefix_length_(prefix.size()) {
        std::copy(prefix.begin(), prefix.end(), prefix_.begin());
    }

    std::string_view prefix() const { return {prefix_.data(), prefix_length_}; }

    // Both overloads write at most max_typeid_length characters and no terminator, and return the
    // number written.
    size_t encode(Id128 id, char *out) const {
        const auto bits = uuids_.forward(Halves<64>{id.high, id.low});
        return format_prefixed<ulid_length>(prefix(), {bits.left, bits.right}, out);
    }

    size_t encode(int64_t id, char *out) const {
        const uint64_t word = join(bigints_.forward(split(static_cast<uint64_t>(id))));
        return format_prefixed<bigint_digits>(prefix(), {0, word}, out);
    }

    std::optional<Id128> decode(std::string_view text) const {
        Id128 id{};
        if (!remove_prefix(text) || !parse_base32(text, id).ok())
            return std::nullopt;
        const auto bits = uuids_.backward(Halves<64>{id.high, id.low});
        return Id128{bits.left, bits.right};
    }

    std::optional<int64_t> decode_bigint(std::string_view text) const {
        Id128 id{};
        // 13 digits hold 65 bits, so refuse a number that needs more than 64.
        if (!remove_prefix(text) || !parse_base32<bigint_digits>(text, id).ok() || id.high != 0)
            return std::nullopt;
        return static_cast<int64_t>(join(bigints_.backward(split(id.low))));
    }

private:
    static constexpr Halves<32> split(uint64_t word) { return {word >> 32, word & UINT32_MAX}; }
    static constexpr uint64_t join(Halves<32> bits) { return bits.left << 32 | bits.right; }

    // Takes the prefix and its underscore off the text. False if the text lacks them.
    bool remove_prefix(std::string_view &text) const {
        if (prefix_length_ == 0)
            return true;
        if (text.size() <= prefix_length_ || text[prefix_length_] != '_' ||
            !starts_with_word(text, prefix()))
            return false;
        text.remove_prefix(prefix_length_ + 1);
        return true;
    }

    Feistel uuids_;
    Feistel bigints_;
    size_t prefix_length_ = 0;
    std::array<char, max_prefix_length> prefix_{};
};

} // namespace uuidx
