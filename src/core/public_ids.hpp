// The keyed, reversible mapping between stored ids and public ones, which are version 4 UUIDs.
//
// Users publish its results, so it can never change. docs/public-ids.md specifies it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include <sodium.h>

#include "core/uuid.hpp"

namespace uuidx {

constexpr size_t secret_size = 32;
using Secret = std::span<const uint8_t, secret_size>;

// The 122 bits of a UUID that are neither version nor variant, in their order, cut in the middle.
struct FreeBits {
    static constexpr int half = 61;

    uint64_t left;
    uint64_t right;

    // Nothing if the UUID is of another version or variant.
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

// A permutation of FreeBits: a balanced Feistel network on SipHash-2-4, with a key for each round.
class Feistel {
public:
    Feistel(Secret secret, std::string_view label) {
        for (uint8_t round = 0; round < rounds; round++) {
            crypto_auth_hmacsha256_state state;
            std::array<uint8_t, crypto_auth_hmacsha256_BYTES> digest;
            crypto_auth_hmacsha256_init(&state, secret.data(), secret.size());
            crypto_auth_hmacsha256_update(&state, reinterpret_cast<const uint8_t *>(label.data()),
                                          label.size());
            crypto_auth_hmacsha256_update(&state, &round, 1);
            crypto_auth_hmacsha256_final(&state, digest.data());
            std::memcpy(keys_[round].data(), digest.data(), keys_[round].size());
        }
    }

    FreeBits forward(FreeBits bits) const {
        for (int round = 0; round < rounds; round++)
            bits = {bits.right, bits.left ^ scramble(round, bits.right)};
        return bits;
    }

    FreeBits backward(FreeBits bits) const {
        for (int round = rounds - 1; round >= 0; round--)
            bits = {bits.right ^ scramble(round, bits.left), bits.left};
        return bits;
    }

private:
    static constexpr int rounds = 8;

    // SipHash reads and writes its words little-endian.
    static constexpr uint64_t little_endian(uint64_t word) {
        return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
    }

    uint64_t scramble(int round, uint64_t half) const {
        const uint64_t message = little_endian(half);
        uint64_t hash;
        crypto_shorthash_siphash24(reinterpret_cast<uint8_t *>(&hash),
                                   reinterpret_cast<const uint8_t *>(&message), sizeof message,
                                   keys_[round].data());
        return little_endian(hash) & low_mask(FreeBits::half);
    }

    std::array<std::array<uint8_t, crypto_shorthash_siphash24_KEYBYTES>, rounds> keys_;
};

// The two mappings of one secret. Each function gives nothing for an id outside its domain.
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
        return bigints_.forward({word >> FreeBits::half, word & low_mask(FreeBits::half)})
            .as_uuid(public_version);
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

} // namespace uuidx
