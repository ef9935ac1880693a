#include "core/public_ids.hpp"

#include <numeric>
#include <random>

#include <gtest/gtest.h>

using namespace uuidx;

namespace {

// The secret of the published vectors counts up from 0.
template <typename Key = MaskingKey>
Key key_counting_from(uint8_t first) {
    std::array<uint8_t, secret_size> secret;
    std::iota(secret.begin(), secret.end(), first);
    return Key(secret);
}

Encoding encoding_with(std::string_view prefix) {
    return {key_counting_from<EncodingKey>(0), prefix};
}

template <typename Id>
std::string encoded(const Encoding &encoding, Id id) {
    std::string text(max_typeid_length, ' ');
    text.resize(encoding.encode(id, text.data()));
    return text;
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

TEST_F(PublicIds, EncodeToThePublishedVectors) {
    EXPECT_EQ(encoded(encoding_with("ord"), Id128{0x017f22e279b07cc3, 0x98c4dc0c0c07398f}),
              "ord_7sx1f6jewkdq42vfcbyg2yy3tm");
    EXPECT_EQ(encoded(encoding_with("ord"), INT64_MIN), "ord_56cfa20fwvzt3");
    EXPECT_EQ(encoded(encoding_with(""), int64_t{1}), "33p3rsfjghkgd");
}

TEST_F(PublicIds, DecodeWhatTheyEncodeUnderPrefixesOfEveryLength) {
    for (size_t length = 0; length <= max_prefix_length; length++) {
        const Encoding encoding = encoding_with(std::string(length, 'x'));
        for (int i = 0; i < 64; i++) {
            const Id128 id{random(), random()};
            const int64_t number = static_cast<int64_t>(random()) >> i;
            const std::string text = encoded(encoding, id);
            ASSERT_EQ(encoding.decode(text), id);
            ASSERT_EQ(encoding.decode_bigint(encoded(encoding, number)), number);
            TypeId parsed;
            ASSERT_TRUE(parse_typeid(text, parsed).ok());
        }
    }
}

// Serial numbers differ in their low bits only, and two tables under one key only in their prefix.
TEST_F(PublicIds, ShowNeitherNeighboursNorEqualIdsOfOtherPrefixes) {
    const auto bits = [](const Encoding &encoding, int64_t id) {
        Id128 shown{};
        parse_base32<Encoding::bigint_digits>(encoded(encoding, id).substr(4), shown);
        return shown.low;
    };
    const Encoding orders = encoding_with("ord"), other = encoding_with("ore");
    constexpr int trials = 1024;
    std::array<int, 64> from_next{}, from_other{};
    for (int id = 0; id < trials; id++) {
        const uint64_t next = bits(orders, id) ^ bits(orders, id + 1);
        const uint64_t twin = bits(orders, id) ^ bits(other, id);
        for (int bit = 0; bit < 64; bit++) {
            from_next[bit] += static_cast<int>(next >> bit & 1);
            from_other[bit] += static_cast<int>(twin >> bit & 1);
        }
    }
    // Six standard deviations.
    for (int bit = 0; bit < 64; bit++) {
        ASSERT_NEAR(from_next[bit], trials / 2.0, 96);
        ASSERT_NEAR(from_other[bit], trials / 2.0, 96);
    }
}
