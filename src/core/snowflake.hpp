// Snowflakes: a zero bit, 41 bits of milliseconds, 10 of node and 12 of counter.
#pragma once

#include <cstdint>

namespace uuidx {

struct SnowflakeLayout {
    static constexpr int64_t default_epoch_ms = 1'672'531'200'000; // 2023-01-01 UTC
    static constexpr int ticks_per_ms = 1;
    static constexpr int tick_bits = 41, tick_shift = 22;
    static constexpr int node_bits = 10, node_shift = 12;
    static constexpr int counter_bits = 12, counter_shift = 0;
};

} // namespace uuidx
