#include "core/id_time.hpp"

#include <random>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

Instant instant_at(int64_t unix_ms) {
    const int64_t within = (unix_ms % 1000 + 1000) % 1000;
    return {(unix_ms - within) / 1000, static_cast<uint32_t>(within * 1'000'000 + 999'999)};
}

// Mostly near an end of the format.
int64_t random_tick(std::mt19937_64 &random, int64_t last) {
    const int64_t ticks[] = {0, last, static_cast<int64_t>(random() % last)};
    return ticks[random() % 3] + static_cast<int64_t>(random() % 5) - 2;
}

template <typename Kind>
class EveryKind : public testing::Test {};
using Kinds = testing::Types<UuidV7Kind, UlidKind, ObjectIdKind, SnowflakeKind>;
TYPED_TEST_SUITE(EveryKind, Kinds);

TYPED_TEST(EveryKind, RoundsDownAndSaturates) {
    constexpr TypeParam kind;
    std::mt19937_64 random(1);
    for (int i = 0; i < 5000; i++) {
        const int64_t tick = random_tick(random, kind.last_tick);
        const int64_t start_ms = kind.epoch_ms + tick * kind.tick_ms;
        const Instant time = instant_at(start_ms + static_cast<int64_t>(random() % kind.tick_ms));
        ASSERT_EQ(tick_at(kind, time), tick);

        const int64_t nearest = nearest_tick(kind, time);
        ASSERT_EQ(nearest, tick < 0 ? 0 : std::min(tick, kind.last_tick));
        if (can_hold(kind, time)) {
            ASSERT_EQ(unix_ms_of(kind, kind.lowest(nearest)), start_ms);
            ASSERT_EQ(unix_ms_of(kind, kind.highest(nearest)), start_ms);
        }
    }
}

TYPED_TEST(EveryKind, BoundsLetInJustTheIdsThatRelate) {
    constexpr TypeParam kind;
    std::mt19937_64 random(2);
    for (int i = 0; i < 20'000; i++) {
        const int64_t own =
            std::clamp<int64_t>(random_tick(random, kind.last_tick), 0, kind.last_tick);
        const int64_t other = random_tick(random, kind.last_tick);
        const auto id = i % 2 ? kind.lowest(own) : kind.highest(own);
        const Instant time = instant_at(kind.epoch_ms + other * kind.tick_ms);
        for (const auto &[side, expected] : {std::pair{Side::before, own < other},
                                             {Side::until, own <= other},
                                             {Side::since, own >= other},
                                             {Side::after, own > other}}) {
            ASSERT_EQ(relates(kind, id, side, time), expected);
            const auto limit = bound(kind, side, time);
            ASSERT_EQ(limit && (is_lower_bound(side) ? id >= *limit : id <= *limit), expected);
        }
    }
}

TEST(UuidV7, OtherVersionsAndVariantsHaveNoTime) {
    for (uint64_t version = 0; version < 16; version++)
        for (uint64_t variant = 0; variant < 4; variant++)
            EXPECT_EQ(UuidV7Kind::tick_of({version << 12, variant << 62}).has_value(),
                      version == 7 && variant == 2);
}

} // namespace
} // namespace uuidx
