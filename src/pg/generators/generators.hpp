// The part of making a UUID that the horizon needs too.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx {

// Moves the server's UuidClock on, and returns the new stamp.
uint64_t next_stamp();

} // namespace uuidx
