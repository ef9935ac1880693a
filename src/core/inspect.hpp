// The logic of uuidx_inspect(): finds every kind of id that a piece of text could be.
#pragma once

#include <charconv>

#include "core/id_time.hpp"
#include "core/rowid.hpp"
#include "core/typeid.hpp"

namespace uuidx {

// One way to read the text: a kind of id, and the fields that the id would then have.
struct Reading {
    const char *kind;
    std::optional<int> version{};
    std::optional<int64_t> unix_us{};
    std::optional<int64_t> node{};
};

// Nothing in a bare number says what kind of id it is. So we report a kind only if it gives the
// number a believable time: at most a day in the future, and at least an hour after the epoch.
// Small serial numbers would all fall within that first hour.
constexpr bool is_plausible(int64_t unix_ms, int64_t epoch_ms, Instant now) {
    constexpr int64_t hour_ms = 3'600'000;
    return unix_ms >= epoch_ms + hour_ms && unix_ms <= now.unix_ms() + 24 * hour_ms;
}

constexpr Reading read_uuid(const char *kind, Id128 id) {
    Reading reading{kind, uuid_version(id)};
    const uint64_t first = id.high >> 32, second = id.high >> 16 & 0xffff, third = id.high & 0xfff;
    if (const int version = reading.version.value_or(0); version == 1 || version == 6) {
        // Units of 100 ns since 1582-10-15. Version 1 has their three parts in reverse order.
        const uint64_t ticks =
            version == 1 ? third << 48 | second << 32 | first : first << 28 | second << 12 | third;
        reading.unix_us = static_cast<int64_t>(ticks / 10) - 12'219'292'800'000'000;
        reading.node = id.low & low_mask(48);
    } else if (const auto ms = unix_ms_of(UuidV7Kind{}, id)) {
        reading.unix_us = *ms * 1000;
    }
    return reading;
}

constexpr Reading read_ulid(Id128 id) {
    return {"ulid", {}, *unix_ms_of(UlidKind{}, id) * 1000};
}

// A ULID may be a version 7 UUID as well.
template <typename Emit>
void inspect_ulid(Id128 id, Emit emit) {
    emit(read_ulid(id));
    if (uuid_version(id) == 7)
        emit(read_uuid("uuid", id));
}

// A UUID or a TypeID of another version than 7 may hold a ULID.
template <typename Emit>
void inspect_uuid(const char *kind, Id128 id, Instant now, Emit emit) {
    constexpr int64_t year_2010_ms = 1'262'304'000'000; // before the first ULID was made
    emit(read_uuid(kind, id));
    if (uuid_version(id) != 7 && is_plausible(*unix_ms_of(UlidKind{}, id), year_2010_ms, now))
        emit(read_ulid(id));
}

template <typename Emit>
void inspect_number(int64_t id, Instant now, Emit emit) {
    for (const auto &[kind, epoch_ms] : {std::pair{"snowflake", SnowflakeLayout::default_epoch_ms},
                                         {"twitter snowflake", 1'288'834'974'657},
                                         {"discord snowflake", 1'420'070'400'000}}) {
        const int64_t ms = *unix_ms_of(SnowflakeKind{epoch_ms}, id);
        if (is_plausible(ms, epoch_ms, now))
            emit(Reading{kind, {}, ms * 1000, SnowflakeKind::node_of(id)});
    }

    using Rowid = RowidLayout;
    for (const auto &[kind, rowid] :
         {std::pair{"unique_rowid", id}, {"unordered_unique_rowid", scatter_rowid(id)}}) {
        const int64_t us = Rowid::default_epoch_ms * 1000 +
                           (rowid >> Rowid::tick_shift) * (1000 / Rowid::ticks_per_ms);
        // Reversed, the bits of a serial number could pass for any time.
        if (is_plausible(us / 1000, Rowid::default_epoch_ms, now) && id > UINT32_MAX)
            emit(Reading{kind, {}, us, rowid >> Rowid::node_shift & low_mask(Rowid::node_bits)});
    }
}

// Calls emit(Reading) for each plausible reading.
template <typename Emit>
void inspect(std::string_view text, Instant now, Emit emit) {
    text = trim(text);
    if (Id128 id; parse_base32(text, id).ok())
        inspect_ulid(id, emit);

    // Without a prefix, a TypeID is spelled as a ULID is.
    if (TypeId typed; parse_typeid(text, typed).ok() && !typed.prefix.empty())
        inspect_uuid("typeid", typed.id, now, emit);

    if (Id128 id; parse_uuid_or_urn(text, id).ok())
        inspect_uuid("uuid", id, now, emit);

    if (ObjectId id; parse_objectid(text, id).ok())
        emit(Reading{"objectid", {}, *unix_ms_of(ObjectIdKind{}, id) * 1000, id.rest >> 24});

    int64_t number = 0;
    const char *end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end && number >= 0)
        inspect_number(number, now, emit);
}

} // namespace uuidx
