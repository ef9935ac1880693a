#include "core/ulid.hpp"

#include <random>
#include <string>

#include <gtest/gtest.h>

namespace uuidx {
namespace {

std::string text_of(Id128 id) {
    std::string text(ulid_length, ' ');
    format_ulid(id, text.data());
    return text;
}

TEST(Ulid, MatchesAKnownPairOfSpellings) {
    constexpr Id128 bits{0x01563df36481d676, 0x4c61efb99302bd5b};
    EXPECT_EQ(text_of(bits), "01ARYZ6S41TSV4RRFFQ69G5FAV");
    Id128 id{};
    ASSERT_TRUE(parse_ulid("01563df3-6481-d676-4c61-efb99302bd5b", id).ok());
    EXPECT_EQ(id, bits);
}

TEST(Ulid, TextRoundTripsAndSortsAsTheBitsDo) {
    std::mt19937_64 random(1);
    Id128 previous{};
    for (int i = 0; i < 20'000; i++) {
        const Id128 id{i % 2 ? random() : previous.high, random() >> i % 64};
        Id128 parsed{};
        ASSERT_TRUE(parse_ulid(text_of(id), parsed).ok());
        ASSERT_EQ(parsed, id);
        ASSERT_EQ(text_of(id) < text_of(previous), id < previous);
        previous = id;
    }
}

TEST(Ulid, BlamesEveryCharacterOutsideTheAlphabet) {
    const std::string_view digits = "0123456789ABCDEFGHJKMNPQRSTVWXYZabcdefghjkmnpqrstvwxyz";
    for (size_t position = 1; position < ulid_length - 1; position++) {
        for (int c = 0; c < 256; c++) {
            std::string text(ulid_length, '0');
            text[position] = static_cast<char>(c);
            Id128 id{};
            const ParseStatus status = parse_ulid(text, id);
            const bool is_digit = digits.find(text[position]) != std::string_view::npos;
            ASSERT_EQ(status.problem, is_digit ? ParseStatus::none : ParseStatus::character);
            ASSERT_EQ(status.at, is_digit ? nullptr : &text[position]);
        }
    }
}

TEST(Ulid, OverflowsFromALeadingEight) {
    Id128 id{};
    EXPECT_TRUE(parse_ulid("7ZZZZZZZZZZZZZZZZZZZZZZZZZ", id).ok());
    EXPECT_EQ(parse_ulid("80000000000000000000000000", id).problem, ParseStatus::overflow);
    EXPECT_EQ(parse_ulid("zzzzzzzzzzzzzzzzzzzzzzzzzz", id).problem, ParseStatus::overflow);
}

} // namespace
} // namespace uuidx
