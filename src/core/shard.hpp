// Which bucket an id belongs in. Users store the result in their keys, so it can never change.
#pragma once

#include "core/bytes.hpp"

namespace uuidx {

// The finalizer of SplitMix64. Each bit of the result depends on every bit of the word, so ids
// whose low bits are all alike spread as well as random ones.
constexpr uint64_t mix64(uint64_t word) {
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

// An id of fewer than 128 bits is filled up with leading zeros.
constexpr uint32_t shard_of(Id128 id, uint32_t buckets) {
    return mix64(mix64(id.high) ^ id.low) % buckets;
}

} // namespace uuidx
