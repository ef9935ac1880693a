// Makes ids for a time that the caller gives, as uuid_v7_at() and objectid_at() do. It shares no
// state with the generators that read the clock.
//
// A backfill may ask for a hundred million ids of one instant, and among so many, random bits could
// collide. So each id takes the next number of a counter instead.
#pragma once

#include <array>
#include <atomic>

#include <sodium.h>

#include "core/objectid.hpp"
#include "core/uuid_clock.hpp"

namespace uuidx {

class Backfill {
public:
    // The counter's first value and the key of scramble(). Both are random, which keeps the ids of
    // different servers apart.
    struct Seed {
        uint64_t first;
        std::array<uint8_t, crypto_shorthash_KEYBYTES> key;
    };

    explicit Backfill(const Seed &seed) : counter_(seed.first), key_(seed.key) {}

    // `time` must be a whole microsecond that a UUIDv7 can hold. The UUID has room for 58 of the 64
    // scrambled bits, so the other six are added to its stamp (see uuid_clock.hpp). A microsecond
    // spans 65 stamps, so the ids still sort by their microsecond.
    Id128 uuid(Instant time) {
        const uint64_t bits = scramble(next());
        return UuidClock::id_of(UuidClock::stamp_of(time) + (bits >> 58), bits);
    }

    ObjectId objectid(uint32_t seconds) { return {seconds, next()}; }

private:
    uint64_t next() { return counter_.fetch_add(1, std::memory_order_relaxed); }

    // Encrypts the number with a Feistel network. That is a permutation, so different numbers give
    // different results, yet one result does not reveal the next.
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
