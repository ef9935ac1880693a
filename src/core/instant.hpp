// A reading of the wall clock.
#pragma once

#include <cstdint>

namespace uuidx {

struct Instant {
    int64_t seconds;      // since 1970-01-01 UTC
    uint32_t nanoseconds; // below 1e9

    constexpr int64_t unix_ms() const { return seconds * 1000 + nanoseconds / 1'000'000; }
};

} // namespace uuidx
