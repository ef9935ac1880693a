#include "core/public_ids.hpp"

#include <numeric>
#include <random>

#include <gtest/gtest.h>

using namespace uuidx;

namespace {

// The secret of the published vectors counts up from 0.
MaskingKey key_counting_from(uint8_t first) {
    std::array<uint8_t, secret_size> secret;
    std::iota(secret.begin(), secret.end(), first);
    return MaskingKey(secret);
}

class PublicIds : public testing::Test {
protected:
    Id128 random_uuid(uint64_t version) {
        return {(random() & ~uint64_t{0xf000}) | version << 12, random() >> 2 | uint64_t{1} << 63};
    }

    const MaskingKey key = key_counting_from(0);
    std::mt19937_64 random{6};
};

} // namespace

TEST_F(PublicIds, MatchThePublishedVectors) {
    EXPECT_EQ(key.mask({0x017f22e279b07cc3, 0x98c4dc0c0c07398f}),
              (Id128{0x789dfa702900429c, 0x858230a0339208a6}));
    EXPECT_EQ(key.mask_bigint(1), (Id128{0x4b88534df2cc4fc6, 0xac39a1b3f1a2656f}));
    EXPECT_EQ(key.mask_bigint(INT64_MIN), (Id128{0xb40d1f592ee94d97, 0xbbb9536add7bf7da}));
}

TEST_F(PublicIds, MapVersions7And4OntoEachOther) {
    for (int i = 0; i < 5000; i++) {
        const Id128 stored = random_uuid(7), shown = random_uuid(4);
        ASSERT_EQ(key.unmask(key.mask(stored).value()), stored);
        ASSERT_EQ(key.mask(key.unmask(shown).value()), shown);
    }
}

TEST_F(PublicIds, RefuseOtherVersionsAndVariants) {
    for (uint64_t version = 0; version < 16; version++)
        for (uint64_t variant = 0; variant < 4; variant++) {
            Id128 id = key.mask_bigint(1);
            id.high = (id.high & ~uint64_t{0xf000}) | version << 12;
            id.low = (id.low & low_mask(62)) | variant << 62;
            EXPECT_EQ(key.mask(id).has_value(), version == 7 && variant == 2);
            EXPECT_EQ(key.unmask(id).has_value(), version == 4 && variant == 2);
            EXPECT_EQ(key.unmask_bigint(id).has_value(), version == 4 && variant == 2);
        }
}

TEST_F(PublicIds, UnmaskOnlyTheBigintsOfTheirOwnKey) {
    const MaskingKey other = key_counting_from(1);
    for (int i = 0; i < 5000; i++) {
        const int64_t id = static_cast<int64_t>(random()) >> i % 64;
        ASSERT_EQ(key.unmask_bigint(key.mask_bigint(id)), id);
        ASSERT_FALSE(other.unmask_bigint(key.mask_bigint(id)));
        ASSERT_FALSE(key.unmask_bigint(random_uuid(4)));
    }
}

// With shared subkeys this would unmask to the bigint 1.
TEST_F(PublicIds, KeepTheTwoMappingsApart) {
    EXPECT_FALSE(key.unmask_bigint(key.mask(FreeBits{0, 1}.as_uuid(7)).value()));
}

TEST_F(PublicIds, LetEachBitFlipEachOtherHalfTheTime) {
    constexpr int trials = 256, free_bits = 2 * FreeBits::half;
    for (int in = 0; in < free_bits; in++) {
        std::array<int, free_bits> flips{};
        for (int trial = 0; trial < trials; trial++) {
            FreeBits bits = FreeBits::of(random_uuid(7), 7).value();
            const auto masked = [&] { return *FreeBits::of(*key.mask(bits.as_uuid(7)), 4); };
            const FreeBits before = masked();
            (in % 2 ? bits.left : bits.right) ^= uint64_t{1} << in / 2;
            const FreeBits after = masked();
            for (int out = 0; out < free_bits; out++) {
                const uint64_t changed =
                    out % 2 ? before.left ^ after.left : before.right ^ after.right;
                flips[out] += static_cast<int>(changed >> out / 2 & 1);
            }
        }
        // Six standard deviations.
        for (const int count : flips)
            ASSERT_NEAR(count, trials / 2.0, 48) << "input bit " << in;
    }
}
