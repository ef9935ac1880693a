// Which bucket an id belongs in. Users store the result in their keys, so it can never change.
#pragma once

#include "core/bytes.hpp"

namespace uuidx {

// The caller pads an id of fewer than 128 bits with leading zeros.
constexpr uint32_t shard_of(Id128 id, uint32_t buckets) {
    return mix64(mix64(id.high) ^ id.low) % buckets;
}

} // namespace uuidx
