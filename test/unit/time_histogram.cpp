#include "core/time_histogram.hpp"

#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

TEST(TimeHistogram, InterpolatesWithinABin) {
    const std::vector<Sample> bounds{{1000, true}, {2000, true}, {6000, true}};
    const TimeHistogram histogram(bounds, 0);
    EXPECT_DOUBLE_EQ(histogram.between(1100, 1200).all, 0.05);
    EXPECT_DOUBLE_EQ(histogram.between(1500, 3000).timed, 0.375);
    EXPECT_DOUBLE_EQ(histogram.between(0, UINT64_MAX).timed, 1);
    EXPECT_DOUBLE_EQ(histogram.between(1200, 1100).all, 0);
}

TEST(TimeHistogram, TimedRowsGoOnToThePresentInABinThatEndsAmongRandomOnes) {
    constexpr Position far = uint64_t{1} << 62;
    const std::vector<Sample> bounds{
        {1000, true}, {2000, true}, {3000, true}, {far, false}, {2 * far, false}};
    const Share recent = TimeHistogram(bounds, 3600).between(3500, UINT64_MAX);
    EXPECT_NEAR(recent.timed, 0.025, 1e-9);
    EXPECT_NEAR(recent.all, 0.375, 1e-9);
}

TEST(TimeHistogram, SharesOfAnyHistogramAddUp) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 2000; i++) {
        std::vector<Sample> bounds(2 + random() % 8);
        Position position = 0;
        for (Sample &bound : bounds)
            bound = {position += random() % 3 ? random() >> 8 : 0, random() % 3 > 0};
        const TimeHistogram histogram(bounds, random() >> 6);

        const Position cut = random() >> 6;
        const Share below = histogram.between(0, cut), above = histogram.between(cut, UINT64_MAX);
        ASSERT_NEAR(below.all + above.all, 1, 1e-9);
        ASSERT_GE(below.timed, 0);
        ASSERT_LE(below.timed, below.all);
    }
}

} // namespace
} // namespace uuidx
