// The system's clocks, and PostgreSQL's timestamps in Unix terms.
#pragma once

#include "pg/postgres.hpp"

#include <ctime>

#include "core/instant.hpp"

extern "C" {
#include "utils/timestamp.h"
}

namespace uuidx {

// The clock behind clock_timestamp(), with its nanoseconds.
inline Instant wall_clock() {
    timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return {now.tv_sec, static_cast<uint32_t>(now.tv_nsec)};
}

// Microseconds on a clock that is never set back.
inline int64_t monotonic_us() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * USECS_PER_SEC + now.tv_nsec / 1000;
}

constexpr int64_t postgres_epoch_seconds =
    int64_t{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * SECS_PER_DAY;

// Exact for every timestamp. The infinities become times far outside every id format.
constexpr Instant to_instant(TimestampTz time) {
    const bool borrow = time % USECS_PER_SEC < 0;
    return {time / USECS_PER_SEC - borrow + postgres_epoch_seconds,
            static_cast<uint32_t>((time % USECS_PER_SEC + borrow * USECS_PER_SEC) * 1000)};
}

// The caller knows that the time is within a timestamp's range.
constexpr TimestampTz from_unix_ms(int64_t unix_ms) {
    return (unix_ms - postgres_epoch_seconds * 1000) * 1000;
}

} // namespace uuidx
