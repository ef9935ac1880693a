// Ids for a given time, apart from the live generators.
//
// A backfill may ask for a hundred million ids of one instant, too many to leave to chance. Each
// takes the next number of a counter instead.
#pragma once

#include <array>
#include <atomic>

#include <sodium.h>

#include "core/objectid.hpp"
#include "core/uuid_clock.hpp"

namespace uuidx {

class Backfill {
public:
    // Random, which keeps the ids of different servers apart.
    struct Seed {
        uint64_t first;
        std::array<uint8_t, crypto_shorthash_KEYBYTES> key;
    };

    explicit Backfill(const Seed &seed) : counter_(seed.first), key_(seed.key) {}

    // The time is a whole microsecond within the format. A microsecond spans 65 stamps, so six of
    // the 64 bits fit there, and the ids still sort by their microsecond.
    Id128 uuid(Instant time) {
        const uint64_t bits = scramble(next());
        return UuidClock::id_of(UuidClock::stamp_of(time) + (bits >> 58), bits);
    }

    ObjectId objectid(uint32_t seconds) { return {seconds, next()}; }

private:
    uint64_t next() { return counter_.fetch_add(1, std::memory_order_relaxed); }

    // A Feistel network, so a permutation: the results differ, yet none tells the next.
    uint64_t scramble(uint64_t number) const {
        for (uint64_t round = 0; round < 6; round++) {
            std::array<uint8_t, 8> block;
            std::array<uint8_t, crypto_shorthash_BYTES> hash;
            store_be64(block.data(), round << 32 | (number & low_mask(32)));
            crypto_shorthash(hash.data(), block.data(), block.size(), key_.data());
            number = std::rotl(number ^ load_be64(hash.data()) << 32, 32);
        }
        return number;
    }

    std::atomic<uint64_t> counter_;
    std::array<uint8_t, crypto_shorthash_KEYBYTES> key_;
};

} // namespace uuidx
