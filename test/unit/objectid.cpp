#include "core/objectid.hpp"

#include <random>
#include <set>
#include <string>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

// Often close to `near`, at every scale.
ObjectId random_id(std::mt19937_64 &random, ObjectId near) {
    const uint64_t seconds = random() % 2 ? 0 : random() >> (32 + random() % 32);
    return {static_cast<uint32_t>(near.seconds ^ seconds), near.rest ^ random() >> random() % 64};
}

TEST(ObjectId, TextAndBytesRoundTripAndSortAsTheIdDoes) {
    std::mt19937_64 random(1);
    ObjectId previous{};
    std::string previous_text(ObjectId::text_length, '0');
    std::array<uint8_t, ObjectId::size> previous_bytes{};
    for (int i = 0; i < 20'000; i++) {
        const ObjectId id = random_id(random, previous);
        std::string text(ObjectId::text_length, ' ');
        format_objectid(id, text.data());
        std::array<uint8_t, ObjectId::size> bytes{};
        id.store(bytes.data());

        ObjectId parsed{};
        ASSERT_TRUE(parse_objectid(text, parsed).ok());
        ASSERT_EQ(parsed, id);
        ASSERT_EQ(ObjectId::load(bytes.data()), id);
        ASSERT_EQ(text < previous_text, id < previous);
        ASSERT_EQ(bytes < previous_bytes, id < previous);
        previous = id, previous_text = text, previous_bytes = bytes;
    }
}

TEST(ObjectId, SortKeysNeverContradictTheOrder) {
    std::mt19937_64 random(2);
    constexpr ObjectId ends[] = {{0, 0}, {UINT32_MAX, UINT64_MAX}};
    for (int i = 0; i < 100'000; i++) {
        const ObjectId pivot = random_id(random, ends[i % 2]);
        const ObjectId one = random_id(random, i % 3 ? pivot : ends[i / 2 % 2]);
        const ObjectId other = random_id(random, one);
        ASSERT_LE(sort_key(std::min(one, other), pivot), sort_key(std::max(one, other), pivot));
    }
}

TEST(ObjectId, SortKeysTellApartTheIdsOfABurst) {
    constexpr ObjectId pivot{1'700'000'000, 0x1234567890'000000};
    for (uint64_t counter = 1; counter < 1 << 24; counter += 4099)
        ASSERT_LT(sort_key({pivot.seconds, pivot.rest + counter - 1}, pivot),
                  sort_key({pivot.seconds, pivot.rest + counter}, pivot));
}

TEST(ObjectIdGenerator, KeepsItsProcessAndWrapsItsCounter) {
    ObjectIdGenerator generator(0x1234567890'fffffe);
    EXPECT_EQ(generator.next(5), (ObjectId{5, 0x1234567890'fffffe}));
    EXPECT_EQ(generator.next(5), (ObjectId{5, 0x1234567890'ffffff}));
    EXPECT_EQ(generator.next(5), (ObjectId{5, 0x1234567890'000000}));
    EXPECT_EQ(generator.next(9), (ObjectId{9, 0x1234567890'000001}));
}

TEST(ObjectIdGenerator, TakesAnotherProcessJustBeforeASecondWouldRepeat) {
    ObjectIdGenerator generator(0x1234567890'abcdef);
    generator.next(4);
    ObjectId last{};
    for (int made = 0; made < 1 << 24; made++)
        last = generator.next(5);
    EXPECT_EQ(last, (ObjectId{5, 0x1234567890'abcdef}));
    EXPECT_EQ(generator.next(5), (ObjectId{5, 0x1234567891'abcdf0}));
}

TEST(ObjectIdGenerator, NeverReturnsToASecondAsTheSameProcess) {
    std::mt19937_64 random(3);
    ObjectIdGenerator generator(random());
    std::set<std::pair<uint32_t, uint64_t>> visited;
    uint32_t previous = 0;
    for (int i = 0; i < 10'000; i++) {
        const auto second = static_cast<uint32_t>(1 + random() % 4);
        const bool is_new = visited.emplace(second, generator.next(second).rest >> 24).second;
        ASSERT_EQ(is_new, second != previous);
        previous = second;
    }
}

} // namespace
} // namespace uuidx
