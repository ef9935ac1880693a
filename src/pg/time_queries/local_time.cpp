// The functions that turn a filter on a date, a local time or a truncated time into a range of
// instants. planner/time_filters.cpp puts calls of them into plans, and says what an "edge" is.
//
// Local time rises with real time, except where the clocks go back. If they go back from 00:01 to
// 23:01, as Newfoundland's did, "date >= d" is true for a minute, false for an hour and then true
// again. So no one instant divides the rows exactly, and time_edge() gives the edge that loses no
// row.
//
// A time is "steady" if it is over a day from any change of the clocks. For steady times the edge
// is exact. For the others, the planner pass keeps the user's filter as well.
//
// The session's time zone can change while a plan is kept, so all this is done when the plan runs.
#include "pg/time_queries/local_time.hpp"

#include <memory>

#include "core/id_time.hpp"
#include "pg/clock.hpp"

extern "C" {
#include "parser/scansup.h"
#include "utils/date.h"
#include "utils/datetime.h"
}

namespace uuidx {
namespace {

constexpr int64 day = USECS_PER_DAY, year = 365 * day;

// The clocks have never been changed by more than a day, and date_trunc('hour') adds an hour.
constexpr int64 longest_change = day + USECS_PER_HOUR;

// Between these, rounding to any unit stays within the range of a timestamp. A time within a
// thousand years of them, or beyond, is never steady.
constexpr Timestamp earliest = -5'000 * year, latest = 280'000 * year;
constexpr int64 longest_unit = 1'001 * year;

// A stretch of time in which a zone keeps one offset from UTC. It lasts at least until just before
// `end`.
struct Stretch {
    int64 offset;
    TimestampTz end;
};

Stretch stretch_at(const pg_tz *zone, TimestampTz time) {
    const pg_time_t seconds = to_instant(time).seconds;
    pg_time_t change;
    long before, after;
    int was_summer, is_summer;
    const int found =
        pg_next_dst_boundary(&seconds, &before, &was_summer, &change, &after, &is_summer, zone);
    if (found < 0)
        elog(ERROR, "could not find the offset of time zone \"%s\"",
             pg_get_timezone_name(const_cast<pg_tz *>(zone)));
    return {before * USECS_PER_SEC, found ? from_unix_ms(change * 1000) : time + 100 * day};
}

// The instant that PostgreSQL takes a local time for, also if it was skipped or came twice.
TimestampTz instant_of(pg_tz *zone, Timestamp local) {
    pg_tm fields;
    fsec_t fraction;
    timestamp2tm(local, nullptr, &fields, &fraction, nullptr, nullptr);
    return local + DetermineTimeZoneOffset(&fields, zone) * USECS_PER_SEC;
}

class Unit {
public:
    explicit Unit(const char *name) : name_(CStringGetTextDatum(name)), length_(unit_length(name)) {
        if (length_ == 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("unit \"%s\" not recognized", name));
    }

    bool is_whole_days() const { return length_ >= day; }

    Timestamp start(Timestamp local) const {
        return DatumGetTimestamp(
            DirectFunctionCall2(timestamp_trunc, name_, TimestampGetDatum(local)));
    }

    Timestamp next_start(Timestamp local) const { return start(start(local) + length_ * 3 / 2); }

private:
    Datum name_;
    int64 length_;
};

// The edge of a condition that turns from false to true within a day or so of `around`. For a lower
// bound that is the instant before the first true one, and for an upper bound the last false one.
// `turn(offset)` is when the condition would turn true if the zone always had that offset.
template <typename Turn>
TimestampTz edge_around(const pg_tz *zone, TimestampTz around, bool is_lower, Turn turn) {
    TimestampTz last_false = DT_NOBEGIN;
    for (TimestampTz start = around - 2 * day; start < around + 2 * day;) {
        const Stretch stretch = stretch_at(zone, start);
        const TimestampTz first_true = std::clamp(turn(stretch.offset), start, stretch.end);
        if (first_true > start)
            last_false = first_true - 1;
        if (is_lower && first_true < stretch.end)
            break;
        start = stretch.end;
    }
    return last_false;
}

// For "local time >= threshold".
TimestampTz edge_at(pg_tz *zone, Timestamp threshold, bool is_lower) {
    return edge_around(zone, instant_of(zone, threshold), is_lower,
                       [threshold](int64 offset) { return threshold - offset; });
}

// For "date_trunc(unit, local time) > value".
TimestampTz edge_of_local(pg_tz *zone, Unit unit, Timestamp value, bool is_lower) {
    return edge_at(zone, unit.next_start(value), is_lower);
}

// For "date_trunc(unit, time) > value". That function keeps the time's offset for a unit below a
// day. For the others it takes the offset that holds at the unit's start.
TimestampTz edge_of_truncated(pg_tz *zone, Unit unit, TimestampTz value, bool is_lower) {
    if (!unit.is_whole_days())
        return edge_around(zone, value, is_lower,
                           [=](int64 offset) { return unit.next_start(value + offset) - offset; });
    Timestamp threshold = unit.start(value + stretch_at(zone, value).offset);
    while (instant_of(zone, threshold) <= value)
        threshold = unit.next_start(threshold);
    return edge_at(zone, threshold, is_lower);
}

// In a filter these functions are called for each row, mostly with the same arguments. So each
// call site remembers its last answer.
struct CallCache {
    NameData zone_name;
    pg_tz *zone;

    struct {
        Timestamp value;
        Side side;
        NameData unit;
        std::optional<TimestampTz> edge;
    } last_edge;

    TimestampTz steady_from, steady_until;
};

// The empty name stands for the session's time zone.
[[gnu::cold]] CallCache &reset_cache(FmgrInfo *site, const char *name) {
    pg_tz *zone = *name ? named_zone(name) : session_timezone;
    if (!zone)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("time zone \"%s\" not recognized", name));
    if (!site->fn_extra)
        site->fn_extra = MemoryContextAlloc(site->fn_mcxt, sizeof(CallCache));
    CallCache &cache = *std::construct_at(static_cast<CallCache *>(site->fn_extra));
    namestrcpy(&cache.zone_name, name);
    cache.zone = zone;
    return cache;
}

// The cache of this call site, which is emptied whenever the zone changes.
inline CallCache &cache_for(FunctionCallInfo fcinfo, const NameData *zone_name) {
    const char *name = NameStr(*zone_name);
    auto *cache = static_cast<CallCache *>(fcinfo->flinfo->fn_extra);
    if (cache &&
        (*name ? strcmp(name, NameStr(cache->zone_name)) == 0 : cache->zone == session_timezone))
        return *cache;
    return reset_cache(fcinfo->flinfo, name);
}

TimestampTz just_before(TimestampTz time) {
    return time == MIN_TIMESTAMP ? DT_NOBEGIN : TIMESTAMP_NOT_FINITE(time) ? time : time - 1;
}

// Arguments: value, side, unit, zone.
Datum time_edge(FunctionCallInfo fcinfo, decltype(edge_of_local) edge_of) {
    const Timestamp given = PG_GETARG_TIMESTAMP(0);
    const auto side = static_cast<Side>(PG_GETARG_INT32(1));
    const NameData *unit = PG_GETARG_NAME(2);
    CallCache &cache = cache_for(fcinfo, PG_GETARG_NAME(3));
    auto &last = cache.last_edge;
    if (last.edge && last.value == given && last.side == side &&
        strcmp(NameStr(last.unit), NameStr(*unit)) == 0)
        PG_RETURN_TIMESTAMPTZ(*last.edge);

    // "x >= v" is "x > just before v", and "x < v" is its opposite.
    const Timestamp value =
        side == Side::since || side == Side::before ? just_before(given) : given;
    const bool is_lower = is_lower_bound(side);
    TimestampTz edge = is_lower ? DT_NOBEGIN : DT_NOEND;
    if (is_lower ? value >= earliest : value <= latest)
        edge = edge_of(cache.zone, Unit(NameStr(*unit)), std::clamp(value, earliest, latest),
                       is_lower);
    last = {given, side, *unit, edge};
    PG_RETURN_TIMESTAMPTZ(edge);
}

} // namespace

int64 unit_length(const char *unit) {
    const size_t size = strlen(unit);
    int field;
    if (size >= NAMEDATALEN ||
        DecodeUnits(0, downcase_truncate_identifier(unit, static_cast<int>(size), false), &field) !=
            UNITS)
        return 0;
    constexpr std::pair<int, int64> lengths[] = {
        {DTK_MICROSEC, 1},
        {DTK_MILLISEC, 1000},
        {DTK_SECOND, USECS_PER_SEC},
        {DTK_MINUTE, USECS_PER_MINUTE},
        {DTK_HOUR, USECS_PER_HOUR},
        {DTK_DAY, day},
        {DTK_WEEK, 7 * day},
        {DTK_MONTH, 30 * day},
        {DTK_QUARTER, 91 * day},
        {DTK_YEAR, year},
        {DTK_DECADE, 10 * year},
        {DTK_CENTURY, 100 * year},
        {DTK_MILLENNIUM, 1000 * year},
    };
    for (const auto &[known, length] : lengths)
        if (known == field)
            return length;
    return 0;
}

pg_tz *named_zone(const char *name) {
    const bool is_full_name = strchr(name, '/') || pg_strcasecmp(name, "UTC") == 0;
    return is_full_name && strlen(name) < NAMEDATALEN ? pg_tzset(name) : nullptr;
}

} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_just_before) {
    PG_RETURN_TIMESTAMPTZ(just_before(PG_GETARG_TIMESTAMPTZ(0)));
}

// Comparisons across the time types never fail, but casts do beyond a timestamp's range. These two
// give an infinity there, which compares with any id's time in the same way.
SQL_FUNCTION(uuidx_as_timestamp) {
    if (PG_GETARG_DATEADT(0) >= TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE)
        PG_RETURN_TIMESTAMP(DT_NOEND);
    return DirectFunctionCall1(date_timestamp, PG_GETARG_DATUM(0));
}

SQL_FUNCTION(uuidx_as_timestamptz) {
    const Timestamp local = PG_GETARG_TIMESTAMP(0);
    if (TIMESTAMP_NOT_FINITE(local))
        PG_RETURN_TIMESTAMPTZ(local);
    const TimestampTz time = instant_of(session_timezone, local);
    PG_RETURN_TIMESTAMPTZ(IS_VALID_TIMESTAMP(time) ? time : time < 0 ? DT_NOBEGIN : DT_NOEND);
}

// Arguments: time, side. Near a change of the clocks, this takes the offset that loses no row on
// that side. Far out of any id's range, it is the time as it stands.
SQL_FUNCTION(uuidx_as_local) {
    const TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
    const bool is_lower = is_lower_bound(static_cast<Side>(PG_GETARG_INT32(1)));
    if (time < earliest - longest_unit || time > latest + longest_unit)
        PG_RETURN_TIMESTAMP(time);
    Stretch stretch = stretch_at(session_timezone, time - longest_change);
    int64 offset = stretch.offset;
    while (stretch.end <= time + longest_change) {
        stretch = stretch_at(session_timezone, stretch.end);
        offset = is_lower ? std::min(offset, stretch.offset) : std::max(offset, stretch.offset);
    }
    PG_RETURN_TIMESTAMP(time + offset);
}

SQL_FUNCTION(uuidx_time_edge_of_local) {
    return time_edge(fcinfo, edge_of_local);
}

SQL_FUNCTION(uuidx_time_edge_of_truncated) {
    return time_edge(fcinfo, edge_of_truncated);
}

// Arguments: time, zone.
SQL_FUNCTION(uuidx_is_steady) {
    const TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
    CallCache &cache = cache_for(fcinfo, PG_GETARG_NAME(1));
    if (time < cache.steady_from || time >= cache.steady_until) {
        if (time < earliest + longest_unit || time > latest - longest_unit)
            PG_RETURN_BOOL(false);
        cache.steady_from = time;
        cache.steady_until = stretch_at(cache.zone, time - longest_change).end - longest_change;
    }
    PG_RETURN_BOOL(time < cache.steady_until);
}
