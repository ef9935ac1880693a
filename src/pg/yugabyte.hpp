// What differs on YugabyteDB.
#pragma once

#include "pg/postgres.hpp"

#include <cstdlib>

namespace uuidx::yugabyte {

// Whether this server is YugabyteDB.
inline bool running() {
    return std::getenv("YB_ENABLED_IN_POSTGRES") != nullptr;
}

} // namespace uuidx::yugabyte
