#include "core/uuid_clock.hpp"

#include <random>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

constexpr int64_t second = 1'000'000'000;
constexpr int64_t start_ns = 1'800'000'000 * second;

Instant at(int64_t ns) {
    return {ns / second, static_cast<uint32_t>(ns % second)};
}

UuidClock::Tick tick_at(UuidClock &clock, int64_t ns) {
    return clock.tick([&] { return at(ns); });
}

TEST(UuidClock, LaysOutTheExampleOfRfc9562) {
    const Id128 id = UuidClock::id_of(0x017f22e279b0'cc36, 0xc4dc0c0c07398f);
    EXPECT_EQ(id, (Id128{0x017f22e279b07cc3, 0x98c4dc0c0c07398f}));
}

TEST(UuidClock, RandomBitsTouchNeitherOrderNorVersion) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 100'000; i++) {
        const uint64_t stamp = random() >> 1;
        const Id128 highest = UuidClock::id_of(stamp, ~uint64_t{0});
        ASSERT_LT(highest, UuidClock::id_of(stamp + 1, 0));
        ASSERT_EQ(highest.high >> 12 & 0xf, 7);
        ASSERT_EQ(highest.low >> 62, 0b10);
    }
}

TEST(UuidClock, RisesAndIsNeverBehindAClockThatWanders) {
    std::mt19937_64 random(2);
    UuidClock clock;
    int64_t latest = start_ns;
    uint64_t last = 0;
    for (int i = 0; i < 100'000; i++) {
        const int64_t now =
            latest + 1000 - static_cast<int64_t>(random() % (i % 2 ? 2000 : 60 * second));
        latest = std::max(latest, now);
        const auto [stamp, stepped_back_ms] = tick_at(clock, now);
        ASSERT_GT(stamp, last);
        ASSERT_GE(stamp >> 16, now / 1'000'000);
        ASSERT_EQ(stepped_back_ms, 0);
        last = stamp;
    }
}

TEST(UuidClock, KeepsOrderThroughAStepOfExactlySixtySeconds) {
    UuidClock clock;
    uint64_t last = tick_at(clock, start_ns).stamp;
    for (int i = 0; i < 100'000; i++)
        ASSERT_EQ(tick_at(clock, start_ns - 60 * second).stamp, ++last);
}

TEST(UuidClock, FollowsALargerStepAndSaysSoOnce) {
    UuidClock clock;
    tick_at(clock, start_ns);
    const auto first = tick_at(clock, start_ns - 61 * second);
    EXPECT_EQ(first.stamp, UuidClock::stamp_of(at(start_ns - 61 * second)));
    EXPECT_EQ(first.stepped_back_ms, 61'000);
    EXPECT_EQ(tick_at(clock, start_ns - 61 * second).stepped_back_ms, 0);
}

TEST(UuidClock, DoesNotTakeAPauseForAStep) {
    UuidClock clock;
    const uint64_t made_meanwhile = tick_at(clock, start_ns + 600 * second).stamp;
    int readings = 0;
    const auto tick = clock.tick([&] { return at(start_ns + (readings++ ? 600 * second : 0)); });
    EXPECT_EQ(tick.stamp, made_meanwhile + 1);
    EXPECT_EQ(tick.stepped_back_ms, 0);
}

TEST(UuidClock, RefusesATimeOutsideTheFormat) {
    UuidClock clock;
    EXPECT_EQ(clock.tick([] { return Instant{-1, 0}; }).stamp, 0);
    EXPECT_EQ(clock.tick([] { return Instant{(int64_t{1} << 48) / 1000 + 1, 0}; }).stamp, 0);
    EXPECT_EQ(clock.last_ms(), 0);
}

TEST(UuidClock, LosesNoTickBetweenThreads) {
    UuidClock clock;
    {
        std::vector<std::jthread> threads(4);
        for (auto &thread : threads)
            thread = std::jthread([&] {
                for (int i = 0; i < 50'000; i++)
                    tick_at(clock, start_ns);
            });
    }
    EXPECT_EQ(tick_at(clock, start_ns).stamp, UuidClock::stamp_of(at(start_ns)) + 200'000);
}

} // namespace
} // namespace uuidx
