// The time functions and time operators of types/id_time.cpp, described for the planner.
#include "pg/planner/description.hpp"

extern "C" {
SqlFunction uuidx_uuid_v7_time, uuidx_ulid_time, uuidx_objectid_time, uuidx_snowflake_time;
SqlFunction uuidx_uuid_time_lt, uuidx_uuid_time_le, uuidx_uuid_time_ge, uuidx_uuid_time_gt;
SqlFunction uuidx_ulid_time_lt, uuidx_ulid_time_le, uuidx_ulid_time_ge, uuidx_ulid_time_gt;
SqlFunction uuidx_objectid_time_lt, uuidx_objectid_time_le, uuidx_objectid_time_ge,
    uuidx_objectid_time_gt;
}

namespace uuidx::planner {
namespace {

constexpr TimeFunction functions[] = {
    {uuidx_uuid_v7_time, "uuid_bound", Timed::version_7},
    {uuidx_uuid_time_lt, "uuid_bound", Timed::version_7, Side::before},
    {uuidx_uuid_time_le, "uuid_bound", Timed::version_7, Side::until},
    {uuidx_uuid_time_ge, "uuid_bound", Timed::version_7, Side::since},
    {uuidx_uuid_time_gt, "uuid_bound", Timed::version_7, Side::after},

    {uuidx_ulid_time, "ulid_bound", Timed::all},
    {uuidx_ulid_time_lt, "ulid_bound", Timed::all, Side::before},
    {uuidx_ulid_time_le, "ulid_bound", Timed::all, Side::until},
    {uuidx_ulid_time_ge, "ulid_bound", Timed::all, Side::since},
    {uuidx_ulid_time_gt, "ulid_bound", Timed::all, Side::after},

    {uuidx_objectid_time, "objectid_bound", Timed::all, std::nullopt, 1'000'000},
    {uuidx_objectid_time_lt, "objectid_bound", Timed::all, Side::before},
    {uuidx_objectid_time_le, "objectid_bound", Timed::all, Side::until},
    {uuidx_objectid_time_ge, "objectid_bound", Timed::all, Side::since},
    {uuidx_objectid_time_gt, "objectid_bound", Timed::all, Side::after},

    {uuidx_snowflake_time, "snowflake_bound", Timed::not_negative},
};

} // namespace

constinit const std::span<const TimeFunction> time_functions = functions;

} // namespace uuidx::planner
