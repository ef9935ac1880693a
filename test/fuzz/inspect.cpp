#include "core/inspect.hpp"

#include "fuzz.hpp"

using namespace uuidx;

// Every time that is read must be one that a timestamp can hold.
void check(std::string_view input) {
    constexpr int64_t year_1582_us = -12'219'292'800'000'000;
    inspect(input, Instant{1'800'000'000, 0}, [](const Reading &reading) {
        assert(reading.unix_us.value_or(0) >= year_1582_us);
        assert(reading.unix_us.value_or(0) <= UlidKind::last_tick * 1000);
        assert(reading.node.value_or(0) >= 0);
    });
}
