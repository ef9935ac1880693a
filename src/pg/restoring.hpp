// Telling a restore from other sessions.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx {

// Whether the session has the two settings that every script of pg_dump and pg_restore begins with:
// an empty search_path, and check_function_bodies off. Any role can make them, so they must never
// be enough to pass a check against other roles, or to take a row past a guard that is whole.
bool is_restoring();

} // namespace uuidx
