#include "core/backfill.hpp"

#include <set>

#include <gtest/gtest.h>

#include "core/id_time.hpp"

namespace uuidx {
namespace {

constexpr Backfill::Seed seed{UINT64_MAX - 10, {1, 2, 3}};

TEST(Backfill, UuidsOfEachMicrosecondSortBetweenItsNeighbours) {
    Backfill backfill(seed);
    Id128 highest_before{};
    for (uint32_t us = 0; us < 2000; us++) {
        std::set<Id128> ids;
        for (int i = 0; i < 20; i++)
            ids.insert(backfill.uuid({1'700'000'000, us * 1000}));
        ASSERT_EQ(ids.size(), 20U);
        ASSERT_GT(*ids.begin(), highest_before);
        highest_before = *ids.rbegin();
        ASSERT_EQ(UuidV7Kind::tick_of(highest_before), 1'700'000'000'000 + us / 1000);
    }
}

TEST(Backfill, UuidsOfOneInstantUseAll64Bits) {
    Backfill backfill(seed);
    std::array<int, 64> ones{};
    for (int i = 0; i < 4000; i++) {
        const Id128 id = backfill.uuid({0, 0});
        const uint64_t bits = id.high << 62 | (id.low & low_mask(62));
        for (size_t bit = 0; bit < ones.size(); bit++)
            ones[bit] += static_cast<int>(bits >> bit & 1);
    }
    for (const int count : ones)
        EXPECT_NEAR(count, 2000, 150);
}

TEST(Backfill, ObjectIdsCountOnFromTheSeed) {
    Backfill backfill(seed);
    EXPECT_EQ(backfill.objectid(7), (ObjectId{7, seed.first}));
    EXPECT_EQ(backfill.objectid(3), (ObjectId{3, seed.first + 1}));
}

} // namespace
} // namespace uuidx
