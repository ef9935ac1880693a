// Converts between ids and times, for every kind of id.
//
// Each kind is described by a struct. An id's time is a count of "ticks", each tick_ms long, from
// epoch_ms up to last_tick. tick_of() returns an id's tick, or nullopt if the id has no time.
// lowest() and highest() return the first and last id of a tick. `bottom` and `top` are the least
// and greatest id. The templates below need nothing else.
#pragma once

#include <algorithm>
#include <optional>

#include "core/instant.hpp"
#include "core/objectid.hpp"
#include "core/snowflake.hpp"
#include "core/uuid.hpp"

namespace uuidx {

struct UlidKind {
    using Id = Id128;
    static constexpr int64_t epoch_ms = 0, tick_ms = 1, last_tick = low_mask(48);
    static constexpr Id bottom{0, 0}, top{UINT64_MAX, UINT64_MAX};

    static constexpr std::optional<int64_t> tick_of(Id id) { return id.high >> 16; }
    static constexpr Id lowest(uint64_t tick) { return {tick << 16, 0}; }
    static constexpr Id highest(uint64_t tick) { return {tick << 16 | 0xffff, UINT64_MAX}; }
};

struct UuidV7Kind : UlidKind {
    static constexpr std::optional<int64_t> tick_of(Id id) {
        return uuid_version(id) == 7 ? UlidKind::tick_of(id) : std::nullopt;
    }
    static constexpr Id lowest(uint64_t tick) { return {tick << 16 | 0x7000, 0x8000000000000000}; }
    static constexpr Id highest(uint64_t tick) { return {tick << 16 | 0x7fff, 0xbfffffffffffffff}; }
};

struct ObjectIdKind {
    using Id = ObjectId;
    static constexpr int64_t epoch_ms = 0, tick_ms = 1000, last_tick = UINT32_MAX;
    static constexpr Id bottom{0, 0}, top{UINT32_MAX, UINT64_MAX};

    static constexpr std::optional<int64_t> tick_of(Id id) { return id.seconds; }
    static constexpr Id lowest(uint32_t tick) { return {tick, 0}; }
    static constexpr Id highest(uint32_t tick) { return {tick, UINT64_MAX}; }
};

struct SnowflakeKind {
    using Id = int64_t;
    using Layout = SnowflakeLayout;
    static constexpr int64_t tick_ms = 1, last_tick = low_mask(Layout::tick_bits);
    static constexpr Id bottom = 0, top = INT64_MAX;
    int64_t epoch_ms = Layout::default_epoch_ms;

    static constexpr std::optional<int64_t> tick_of(Id id) {
        return id < 0 ? std::nullopt : std::optional(id >> Layout::tick_shift);
    }
    static constexpr Id lowest(int64_t tick) { return tick << Layout::tick_shift; }
    static constexpr Id highest(int64_t tick) {
        return lowest(tick) | static_cast<Id>(low_mask(Layout::tick_shift));
    }
    static constexpr int node_of(Id id) {
        return static_cast<int>(id >> Layout::node_shift & low_mask(Layout::node_bits));
    }
};

template <typename Kind>
constexpr std::optional<int64_t> unix_ms_of(Kind kind, typename Kind::Id id) {
    if (const auto tick = kind.tick_of(id))
        return kind.epoch_ms + *tick * kind.tick_ms;
    return std::nullopt;
}

// The tick that contains the time. It may be negative or past last_tick.
template <typename Kind>
constexpr int64_t tick_at(Kind kind, Instant time) {
    const int64_t ms = time.unix_ms() - kind.epoch_ms;
    return ms / kind.tick_ms - (ms % kind.tick_ms < 0);
}

template <typename Kind>
constexpr int64_t nearest_tick(Kind kind, Instant time) {
    return std::clamp<int64_t>(tick_at(kind, time), 0, kind.last_tick);
}

template <typename Kind>
constexpr bool can_hold(Kind kind, Instant time) {
    return nearest_tick(kind, time) == tick_at(kind, time);
}

// How an id's time must compare with a given time: <, <=, >= or >. The values are PostgreSQL's
// B-tree strategy numbers for those operators.
enum class Side { before = 1, until = 2, since = 4, after = 5 };

constexpr bool is_lower_bound(Side side) {
    return side == Side::since || side == Side::after;
}

// For a lower bound, the first tick that satisfies the comparison with `time`. For an upper bound,
// the last such tick.
template <typename Kind>
constexpr int64_t bounding_tick(Kind kind, Side side, Instant time) {
    return tick_at(kind, time) + (side == Side::after) - (side == Side::before);
}

// Whether the id's time satisfies the comparison with `time`, which is first rounded down to a
// tick. Returns nullopt if the id has no time.
template <typename Kind>
constexpr std::optional<bool> relates(Kind kind, typename Kind::Id id, Side side, Instant time) {
    const auto tick = kind.tick_of(id);
    if (!tick)
        return std::nullopt;
    const int64_t limit = bounding_tick(kind, side, time);
    return is_lower_bound(side) ? *tick >= limit : *tick <= limit;
}

// Turns a comparison with a time into an inclusive bound on ids: an id that has a time is within
// the bound exactly when relates() is true for it. Returns nullopt if no id satisfies the
// comparison and the type has no value that would exclude them all.
template <typename Kind>
constexpr std::optional<typename Kind::Id> bound(Kind kind, Side side, Instant time) {
    const int64_t tick = bounding_tick(kind, side, time);
    if (tick >= 0 && tick <= kind.last_tick)
        return is_lower_bound(side) ? kind.lowest(tick) : kind.highest(tick);
    const auto end = tick < 0 ? kind.bottom : kind.top;
    return relates(kind, end, side, time).value_or(true) ? std::optional(end) : std::nullopt;
}

} // namespace uuidx
