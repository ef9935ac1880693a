// The layout of unique_rowid(): a zero bit, 48 bits of time in ticks of 10 µs, 5 bits of counter
// and 10 of node number. The time is where CockroachDB has it. Our counter and node number take the
// 15 bits in which CockroachDB stores its instance id.
#pragma once

#include "core/bytes.hpp"

namespace uuidx {

struct RowidLayout {
    static constexpr int64_t default_epoch_ms = 1'420'070'400'000; // 2015-01-01 UTC
    static constexpr int ticks_per_ms = 100;
    static constexpr int tick_bits = 48, tick_shift = 15;
    static constexpr int counter_bits = 5, counter_shift = 10;
    static constexpr int node_bits = 10, node_shift = 0;
};

// Turns a rowid into an unordered rowid, or back. It reverses the time bits, so that the bit that
// changes fastest comes first and consecutive ids lie far apart.
constexpr int64_t scatter_rowid(int64_t rowid) {
    uint64_t ticks = __builtin_bswap64(static_cast<uint64_t>(rowid) >> RowidLayout::tick_shift);
    ticks = (ticks & 0x0f0f0f0f0f0f0f0f) << 4 | (ticks >> 4 & 0x0f0f0f0f0f0f0f0f);
    ticks = (ticks & 0x3333333333333333) << 2 | (ticks >> 2 & 0x3333333333333333);
    ticks = (ticks & 0x5555555555555555) << 1 | (ticks >> 1 & 0x5555555555555555);
    return static_cast<int64_t>(ticks >> 1 | (rowid & low_mask(RowidLayout::tick_shift)));
}

} // namespace uuidx
