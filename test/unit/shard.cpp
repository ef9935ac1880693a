#include "core/shard.hpp"

#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

// SplitMix64's first two outputs for the seed 0.
TEST(Shard, MixesAsSplitMix64) {
    constexpr uint64_t gamma = 0x9e3779b97f4a7c15;
    EXPECT_EQ(mix64(gamma), 0xe220a8397b1dcdaf);
    EXPECT_EQ(mix64(gamma * 2), 0x6e789e6aa1b965f4);
}

TEST(Shard, DoublingTheBucketsSplitsEachInTwo) {
    std::mt19937_64 random(1);
    for (int i = 0; i < 10'000; i++) {
        const Id128 id{random(), random()};
        const uint32_t buckets = 1 + random() % 1000;
        EXPECT_EQ(shard_of(id, 2 * buckets) % buckets, shard_of(id, buckets));
    }
}

// Wherever in an id the bits that change are, and with all the others alike.
TEST(Shard, SpreadsACounterAtAnyPosition) {
    constexpr int count = 1 << 15;
    for (const uint32_t buckets : {3, 16}) {
        for (int shift = 0; shift <= 128 - 15; shift++) {
            std::vector<int> ids(buckets);
            for (__uint128_t n = 0; n < count; n++)
                ids[shard_of({uint64_t(n << shift >> 64), uint64_t(n << shift)}, buckets)]++;
            for (const int share : ids)
                ASSERT_NEAR(share * buckets, count, 0.1 * count) << "at bit " << shift;
        }
    }
}

} // namespace
} // namespace uuidx
