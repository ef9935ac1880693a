#include "core/bigint_clock.hpp"

#include <limits>
#include <random>

#include <gtest/gtest.h>

#include "core/rowid.hpp"
#include "core/snowflake.hpp"

namespace uuidx {
namespace {

constexpr int64_t start_ms = 1'800'000'000'000;

// A generator on a machine whose clocks the test moves.
template <typename Layout>
struct BigintClockTest : testing::Test {
    static constexpr int64_t ids_per_ms = Layout::ticks_per_ms << Layout::counter_bits;

    BigintClock<Layout> clock;
    int64_t wall_us = start_ms * 1000;
    int64_t monotonic_us = 1'000'000;
    int node = 5;
    int64_t epoch_ms = Layout::default_epoch_ms;
    int64_t mark_ms = end_of_marks_ms;

    Attempt attempt() {
        const Instant now{wall_us / 1'000'000, static_cast<uint32_t>(wall_us % 1'000'000 * 1000)};
        return clock.next({now, node, epoch_ms, mark_ms}, [&] { return monotonic_us; });
    }

    int64_t next() {
        Attempt result = attempt();
        if (result.outcome == Attempt::too_fast) {
            EXPECT_LE(result.value, 1000);
            wall_us += result.value;
            monotonic_us += result.value;
            result = attempt();
        }
        EXPECT_EQ(result.outcome, Attempt::made);
        return result.value;
    }

    int64_t ms_of(int64_t id) const {
        return (id >> Layout::tick_shift) / Layout::ticks_per_ms + epoch_ms;
    }
};

using Layouts = testing::Types<SnowflakeLayout, RowidLayout>;
TYPED_TEST_SUITE(BigintClockTest, Layouts);

TYPED_TEST(BigintClockTest, RisesWhateverClockAndNodeDo) {
    std::mt19937_64 random(3);
    int64_t last = 0;
    for (int i = 0; i < 200'000; i++) {
        if (random() % 50 == 0)
            this->wall_us += static_cast<int64_t>(random() % 4000) - 2000;
        if (random() % 5000 == 0)
            this->wall_us += static_cast<int64_t>(random() % 7'200'000'000) - 3'600'000'000;
        if (random() % 1000 == 0)
            this->node = static_cast<int>(random() % 1024);
        const int64_t id = this->next();
        ASSERT_GT(id, last);
        ASSERT_GE(this->ms_of(id), this->wall_us / 1000);
        ASSERT_EQ(id >> TypeParam::node_shift & 1023, this->node);
        last = id;
    }
}

TYPED_TEST(BigintClockTest, BorrowsOneSecondAndThenKeepsToTheRate) {
    this->clock.raise(start_ms + 990);
    for (int64_t i = 0; i < 10 * this->ids_per_ms; i++)
        this->next();
    EXPECT_EQ(this->wall_us, start_ms * 1000);

    for (int64_t i = 0; i < 20 * this->ids_per_ms; i++) {
        const int64_t id = this->next();
        ASSERT_LT(this->ms_of(id) - this->wall_us / 1000, max_borrowed_ms);
    }
    EXPECT_EQ(this->wall_us, (start_ms + 20) * 1000);
}

TYPED_TEST(BigintClockTest, RunsAtTheRateUnderAClockThatIsBeforeTheEpoch) {
    this->next();
    this->wall_us = 0;
    for (int64_t i = 0; i < 10 * this->ids_per_ms; i++)
        this->next();
    EXPECT_EQ(this->clock.last_ms(), start_ms + 10);
    EXPECT_LE(this->wall_us, 10'000);
}

TYPED_TEST(BigintClockTest, StopsAtTheMark) {
    this->mark_ms = start_ms + 1;
    for (int64_t i = 0; i < this->ids_per_ms; i++)
        ASSERT_EQ(this->ms_of(this->next()), start_ms);
    const Attempt result = this->attempt();
    EXPECT_EQ(result.outcome, Attempt::needs_mark);
    EXPECT_EQ(result.value, start_ms + 1);
    EXPECT_EQ(this->clock.last_ms(), start_ms);
}

TYPED_TEST(BigintClockTest, RaisesButNeverLowers) {
    this->clock.raise(start_ms + 5000);
    this->clock.raise(start_ms + 100);
    this->clock.raise(-1);
    EXPECT_EQ(this->ms_of(this->next()), start_ms + 5000);
}

TYPED_TEST(BigintClockTest, MovesNothingForATimeOutsideTheFormat) {
    constexpr auto span = static_cast<int64_t>(BigintClock<TypeParam>::span_ms);
    for (const int64_t epoch : {start_ms + 1, start_ms - span, std::numeric_limits<int64_t>::min(),
                                std::numeric_limits<int64_t>::max()}) {
        this->epoch_ms = epoch;
        EXPECT_EQ(this->attempt().outcome, Attempt::out_of_range) << epoch;
    }
    EXPECT_EQ(this->clock.last_ms(), 0);

    for (const int64_t epoch : {start_ms, start_ms - span + 1}) {
        this->epoch_ms = epoch;
        EXPECT_EQ(this->ms_of(this->next()), start_ms);
    }

    this->epoch_ms = end_of_marks_ms - 1;
    this->clock.raise(end_of_marks_ms);
    EXPECT_EQ(this->attempt().outcome, Attempt::out_of_range);
}

TEST(Rowid, ScatterReversesTheTimeBitsAlone) {
    for (int bit = 0; bit < 48; bit++)
        EXPECT_EQ(scatter_rowid(int64_t{1} << (15 + bit) | 0x1234),
                  int64_t{1} << (62 - bit) | 0x1234);

    std::mt19937_64 random(4);
    for (int i = 0; i < 10'000; i++) {
        const auto rowid = static_cast<int64_t>(random() >> 1);
        ASSERT_EQ(scatter_rowid(scatter_rowid(rowid)), rowid);
    }
}

TEST(BigintClock, FloorLiesBetweenEarlierAndLaterIds) {
    using Clock = BigintClock<SnowflakeLayout>;
    constexpr int64_t epoch_ms = SnowflakeLayout::default_epoch_ms;
    std::mt19937_64 random(3);
    Clock clock;
    int64_t last = -1, time_us = 0;
    for (int i = 0; i < 20'000; i++) {
        const int64_t floor = Clock::nearest_id(clock.floor(), epoch_ms);
        // The counter fills up first; then the node number and the time jump about.
        const auto noise = static_cast<int>(i < 10'000 ? 1023 : random() % 1024);
        const Instant now{1'800'000'000 - noise % 3, 0};
        const Attempt id =
            clock.next({now, noise, epoch_ms, end_of_marks_ms}, [&] { return time_us += 1000; });
        ASSERT_EQ(id.outcome, Attempt::made);
        ASSERT_GT(floor, last);
        ASSERT_LE(floor, id.value);
        last = id.value;
    }
    for (const int64_t late : {int64_t{1'900'000'000'000}, INT64_MAX})
        EXPECT_EQ(Clock::nearest_id(clock.floor(), late), 0);
    for (const int64_t early : {int64_t{-1'000'000'000'000}, INT64_MIN})
        EXPECT_EQ(Clock::nearest_id(clock.floor(), early), INT64_MAX);
}

} // namespace
} // namespace uuidx
