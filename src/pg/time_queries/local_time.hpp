// The units and time zones that uuidx_internal.time_edge() understands.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "pgtime.h"
#include "utils/timestamp.h"
}

namespace uuidx {

// About how many microseconds a unit of date_trunc has. Zero if the text is no such unit.
int64 unit_length(const char *unit);

// UTC, or the zone with a full name such as Europe/Paris. Null for any other text: PostgreSQL's
// functions disagree on what an abbreviation means.
pg_tz *named_zone(const char *name);

} // namespace uuidx
