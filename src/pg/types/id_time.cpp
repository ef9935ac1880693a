// The SQL functions *_at, *_time, *_min and *_max, and the comparisons with a time, for each kind
// of id. core/id_time.hpp describes the kinds.
#include "pg/compat.hpp"

#include <memory>

#include "core/backfill.hpp"
#include "core/id_time.hpp"
#include "pg/clock.hpp"
#include "pg/types/objectid_datum.hpp"
#include "pg/types/uuid_datum.hpp"

using namespace uuidx;

namespace {

template <typename Id>
Id from_datum(Datum datum) {
    if constexpr (std::is_same_v<Id, Id128>)
        return datum_to_id128(datum);
    else if constexpr (std::is_same_v<Id, ObjectId>)
        return datum_to_objectid(datum);
    else
        return DatumGetInt64(datum);
}

template <typename Id>
Datum to_datum(Id id) {
    if constexpr (std::is_same_v<Id, Id128>)
        return id128_to_datum(id);
    else if constexpr (std::is_same_v<Id, ObjectId>)
        return objectid_to_datum(id);
    else
        return Int64GetDatum(id);
}

Instant time_argument(FunctionCallInfo fcinfo, int number) {
    return to_instant(PG_GETARG_TIMESTAMPTZ(number));
}

// Describes the kind of id in this call. Only a snowflake's kind depends on the arguments.
template <typename Kind>
Kind kind_of(FunctionCallInfo fcinfo) {
    return {};
}

// The epoch is the last argument. Refuse an epoch that would give any snowflake a time outside the
// range of timestamptz.
template <>
SnowflakeKind kind_of(FunctionCallInfo fcinfo) {
    const int64_t epoch_ms = PG_GETARG_INT64(PG_NARGS() - 1);
    if (epoch_ms < to_instant(MIN_TIMESTAMP).unix_ms() ||
        epoch_ms >= to_instant(END_TIMESTAMP).unix_ms() - SnowflakeKind::last_tick)
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("snowflake epoch is out of range: %lld", static_cast<long long>(epoch_ms)),
                errhint("Give the epoch in milliseconds since 1970."));
    return {epoch_ms};
}

template <typename Kind>
Datum time_of(FunctionCallInfo fcinfo) {
    const auto id = from_datum<typename Kind::Id>(PG_GETARG_DATUM(0));
    if (const auto ms = unix_ms_of(kind_of<Kind>(fcinfo), id))
        PG_RETURN_TIMESTAMPTZ(from_unix_ms(*ms));
    PG_RETURN_NULL();
}

template <typename Kind>
Datum min_of(FunctionCallInfo fcinfo) {
    return to_datum(Kind::lowest(nearest_tick(kind_of<Kind>(fcinfo), time_argument(fcinfo, 0))));
}

template <typename Kind>
Datum max_of(FunctionCallInfo fcinfo) {
    return to_datum(Kind::highest(nearest_tick(kind_of<Kind>(fcinfo), time_argument(fcinfo, 0))));
}

template <typename Kind>
Datum compare(FunctionCallInfo fcinfo, Side side) {
    const auto id = from_datum<typename Kind::Id>(PG_GETARG_DATUM(0));
    if (const auto result = relates(Kind{}, id, side, time_argument(fcinfo, 1)))
        PG_RETURN_BOOL(*result);
    PG_RETURN_NULL();
}

// The id bound that the planner puts in place of a comparison with a time. The SQL arguments are
// the time, a Side, and for a snowflake the epoch.
template <typename Kind>
Datum bound_of(FunctionCallInfo fcinfo) {
    const auto side = static_cast<Side>(PG_GETARG_INT32(1));
    if (const auto id = bound(kind_of<Kind>(fcinfo), side, time_argument(fcinfo, 0)))
        return to_datum(*id);
    PG_RETURN_NULL();
}

template <typename Kind>
Instant backfill_time(FunctionCallInfo fcinfo, const char *format) {
    const Instant time = time_argument(fcinfo, 0);
    if (!can_hold(Kind{}, time)) {
        // Copy the result, because the second call below overwrites timestamptz_to_str()'s buffer.
        const char *given = pstrdup(timestamptz_to_str(PG_GETARG_TIMESTAMPTZ(0)));
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("timestamp is out of range for %s: \"%s\"", format, given),
                errdetail("The format holds the times from 1970 UTC to %s.",
                          timestamptz_to_str(from_unix_ms(Kind::last_tick * Kind::tick_ms))));
    }
    return time;
}

// The whole server shares one Backfill, so that sessions which split a backfill between them never
// make the same id.
Backfill &backfill() {
    static Backfill *shared;
    if (!shared)
        shared = static_cast<Backfill *>(
            compat::named_segment("uuidx_backfill", sizeof(Backfill), [](void *memory) {
                Backfill::Seed seed;
                randombytes_buf(&seed, sizeof seed);
                std::construct_at(static_cast<Backfill *>(memory), seed);
            }));
    return *shared;
}

} // namespace

SQL_FUNCTION(uuidx_uuid_v7_at) {
    const Instant time = backfill_time<UuidV7Kind>(fcinfo, "a UUID or ULID");
    return to_datum(backfill().uuid(time));
}

SQL_FUNCTION(uuidx_objectid_at) {
    const Instant time = backfill_time<ObjectIdKind>(fcinfo, "an ObjectId");
    return to_datum(backfill().objectid(static_cast<uint32_t>(time.seconds)));
}

SQL_FUNCTION(uuidx_is_v7) {
    PG_RETURN_BOOL(uuid_version(datum_to_id128(PG_GETARG_DATUM(0))) == 7);
}

SQL_FUNCTION(uuidx_snowflake_node) {
    const int64_t id = PG_GETARG_INT64(0);
    if (!SnowflakeKind::tick_of(id))
        PG_RETURN_NULL();
    PG_RETURN_INT32(SnowflakeKind::node_of(id));
}

// clang-format off
SQL_FUNCTION(uuidx_uuid_v7_time) { return time_of<UuidV7Kind>(fcinfo); }
SQL_FUNCTION(uuidx_uuid_v7_min) { return min_of<UuidV7Kind>(fcinfo); }
SQL_FUNCTION(uuidx_uuid_v7_max) { return max_of<UuidV7Kind>(fcinfo); }
SQL_FUNCTION(uuidx_uuid_time_lt) { return compare<UuidV7Kind>(fcinfo, Side::before); }
SQL_FUNCTION(uuidx_uuid_time_le) { return compare<UuidV7Kind>(fcinfo, Side::until); }
SQL_FUNCTION(uuidx_uuid_time_ge) { return compare<UuidV7Kind>(fcinfo, Side::since); }
SQL_FUNCTION(uuidx_uuid_time_gt) { return compare<UuidV7Kind>(fcinfo, Side::after); }
SQL_FUNCTION(uuidx_uuid_bound) { return bound_of<UuidV7Kind>(fcinfo); }

SQL_FUNCTION(uuidx_ulid_time) { return time_of<UlidKind>(fcinfo); }
SQL_FUNCTION(uuidx_ulid_min) { return min_of<UlidKind>(fcinfo); }
SQL_FUNCTION(uuidx_ulid_max) { return max_of<UlidKind>(fcinfo); }
SQL_FUNCTION(uuidx_ulid_time_lt) { return compare<UlidKind>(fcinfo, Side::before); }
SQL_FUNCTION(uuidx_ulid_time_le) { return compare<UlidKind>(fcinfo, Side::until); }
SQL_FUNCTION(uuidx_ulid_time_ge) { return compare<UlidKind>(fcinfo, Side::since); }
SQL_FUNCTION(uuidx_ulid_time_gt) { return compare<UlidKind>(fcinfo, Side::after); }
SQL_FUNCTION(uuidx_ulid_bound) { return bound_of<UlidKind>(fcinfo); }

SQL_FUNCTION(uuidx_objectid_time) { return time_of<ObjectIdKind>(fcinfo); }
SQL_FUNCTION(uuidx_objectid_min) { return min_of<ObjectIdKind>(fcinfo); }
SQL_FUNCTION(uuidx_objectid_max) { return max_of<ObjectIdKind>(fcinfo); }
SQL_FUNCTION(uuidx_objectid_time_lt) { return compare<ObjectIdKind>(fcinfo, Side::before); }
SQL_FUNCTION(uuidx_objectid_time_le) { return compare<ObjectIdKind>(fcinfo, Side::until); }
SQL_FUNCTION(uuidx_objectid_time_ge) { return compare<ObjectIdKind>(fcinfo, Side::since); }
SQL_FUNCTION(uuidx_objectid_time_gt) { return compare<ObjectIdKind>(fcinfo, Side::after); }
SQL_FUNCTION(uuidx_objectid_bound) { return bound_of<ObjectIdKind>(fcinfo); }

SQL_FUNCTION(uuidx_snowflake_time) { return time_of<SnowflakeKind>(fcinfo); }
SQL_FUNCTION(uuidx_snowflake_min) { return min_of<SnowflakeKind>(fcinfo); }
SQL_FUNCTION(uuidx_snowflake_max) { return max_of<SnowflakeKind>(fcinfo); }
SQL_FUNCTION(uuidx_snowflake_bound) { return bound_of<SnowflakeKind>(fcinfo); }
// clang-format on
