// The generator behind uuid_v7(), ulid() and gen_random_ulid().
#include "pg/compat.hpp"

#include <new>

#include "core/uuid_clock.hpp"
#include "pg/clock.hpp"
#include "pg/random.hpp"
#include "pg/uuid_datum.hpp"

using namespace uuidx;

SQL_FUNCTION(uuidx_uuid_v7) {
    static UuidClock *clock;
    if (!clock)
        clock = static_cast<UuidClock *>(
            compat::named_segment("uuidx", 64, [](void *p) { new (p) UuidClock; }));
    const auto tick = clock->tick(wall_clock);
    return id128_to_datum(UuidClock::id_of(tick->stamp, random_word()));
}
