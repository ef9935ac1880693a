// The cipher behind public ids: a balanced Feistel network on SipHash-2-4, with a key for each
// round. docs/public-ids-spec.md specifies it.
#pragma once

#include <sodium.h>

#include <span>

#include "core/typeid.hpp"

namespace uuidx {

constexpr size_t secret_size = 32;
using Secret = std::span<const uint8_t, secret_size>;

// A number of twice `bits` bits, cut in the middle.
template <int bits>
struct Halves {
    static constexpr int half = bits;

    uint64_t left;
    uint64_t right;
};

// A permutation of blocks. A block is a Halves, or any struct with the same members.
class Feistel {
public:
    Feistel() = default;

    // Each label gives an unrelated permutation.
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

    // Derives an unrelated permutation for each prefix, which must be valid. This costs far less
    // than constructing a Feistel with a new label, which matters when the prefix changes from row
    // to row.
    Feistel tweaked(std::string_view prefix) const {
        std::array<uint8_t, max_prefix_length + 1> message;
        std::copy(prefix.begin(), prefix.end(), message.begin());
        Feistel result;
        for (uint8_t part = 0; part < 2; part++) {
            message[prefix.size()] = part;
            for (int round = 0; round < rounds; round++)
                crypto_shorthash_siphash24(&result.keys_[round][part * sizeof(uint64_t)],
                                           message.data(), prefix.size() + 1, keys_[round].data());
        }
        return result;
    }

    template <typename Block>
    Block forward(Block bits) const {
        for (int round = 0; round < rounds; round++)
            bits = {bits.right, bits.left ^ scramble<Block::half>(round, bits.right)};
        return bits;
    }

    template <typename Block>
    Block backward(Block bits) const {
        for (int round = rounds - 1; round >= 0; round--)
            bits = {bits.right ^ scramble<Block::half>(round, bits.left), bits.left};
        return bits;
    }

private:
    static constexpr int rounds = 8;

    // SipHash reads and writes its words little-endian.
    static constexpr uint64_t little_endian(uint64_t word) {
        return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
    }

    template <int bits>
    uint64_t scramble(int round, uint64_t half) const {
        const uint64_t message = little_endian(half);
        uint64_t hash;
        crypto_shorthash_siphash24(reinterpret_cast<uint8_t *>(&hash),
                                   reinterpret_cast<const uint8_t *>(&message), sizeof message,
                                   keys_[round].data());
        return little_endian(hash) & UINT64_MAX >> (64 - bits);
    }

    std::array<std::array<uint8_t, crypto_shorthash_siphash24_KEYBYTES>, rounds> keys_{};
};

} // namespace uuidx
