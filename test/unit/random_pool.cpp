#include "core/random_pool.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

void seed(RandomPool::Key &key) {
    key.fill(7);
}

bool holds(const RandomPool &pool, const auto &secret) {
    const auto memory = std::as_bytes(std::span(&pool, 1));
    const auto bytes = std::as_bytes(std::span(&secret, 1));
    return std::search(memory.begin(), memory.end(), bytes.begin(), bytes.end()) != memory.end();
}

TEST(RandomPool, HandsOutTheChaCha20StreamOfItsSeed) {
    RandomPool::Key key;
    seed(key);
    std::array<uint64_t, 512> stream;
    const std::array<uint8_t, 8> nonce{};
    crypto_stream_chacha20(reinterpret_cast<uint8_t *>(stream.data()), sizeof stream, nonce.data(),
                           key.data());

    RandomPool pool;
    for (size_t i = stream.size(); i-- > 4;)
        ASSERT_EQ(pool.draw(seed), stream[i]);
}

TEST(RandomPool, SeedsOnceAndNeverRepeats) {
    RandomPool pool;
    int seedings = 0;
    std::set<uint64_t> seen;
    int ones = 0;
    for (int i = 0; i < 10'000; i++) {
        const uint64_t word = pool.draw([&](RandomPool::Key &key) {
            seed(key);
            seedings++;
        });
        ASSERT_TRUE(seen.insert(word).second);
        ones += std::popcount(word);
    }
    EXPECT_EQ(seedings, 1);
    EXPECT_NEAR(ones, 320'000, 2000);
}

TEST(RandomPool, KeepsNeitherItsSeedNorWhatItGaveOut) {
    RandomPool::Key key;
    seed(key);
    RandomPool pool;
    for (int i = 0; i < 600; i++)
        ASSERT_FALSE(holds(pool, pool.draw(seed)));
    EXPECT_FALSE(holds(pool, key));
}

// The generators may keep 16 KiB in a backend, and this is all that they keep.
static_assert(sizeof(RandomPool) < 5000);

} // namespace
} // namespace uuidx
