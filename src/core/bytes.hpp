// Ids are stored big-endian, so that comparing bytes compares numbers on every CPU.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>

namespace uuidx {

constexpr uint64_t low_mask(int bits) {
    return (uint64_t{1} << bits) - 1;
}

inline uint64_t load_be64(const uint8_t *bytes) {
    uint64_t word;
    std::memcpy(&word, bytes, sizeof word);
    return std::endian::native == std::endian::big ? word : __builtin_bswap64(word);
}

inline void store_be64(uint8_t *bytes, uint64_t word) {
    word = std::endian::native == std::endian::big ? word : __builtin_bswap64(word);
    std::memcpy(bytes, &word, sizeof word);
}

// The finalizer of SplitMix64. Each bit of the result depends on every bit of the word, so ids
// whose low bits are all alike spread as well as random ones.
constexpr uint64_t mix64(uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

// A UUID or ULID as a number.
struct Id128 {
    uint64_t high;
    uint64_t low;

    static Id128 load(const uint8_t *bytes) { return {load_be64(bytes), load_be64(bytes + 8)}; }

    void store(uint8_t *bytes) const {
        store_be64(bytes, high);
        store_be64(bytes + 8, low);
    }

    constexpr auto operator<=>(const Id128 &) const = default;
};

} // namespace uuidx
