// What differs on YugabyteDB.
#pragma once

#include "pg/postgres.hpp"

#include <cstdlib>

extern "C" {
#include "utils/guc.h"
}

namespace uuidx::yugabyte {

// Whether this server is YugabyteDB, which is known by a setting of its own. No role can fake one:
// only a library defines a setting whose name has no dot.
inline bool running() {
    static const bool found = GetConfigOption("yb_enable_upsert_mode", true, false) != nullptr;
    return found;
}

// YugabyteDB lays out tuples and numbers nodes in its own way, but accepts the magic block of a
// library that was built for PostgreSQL 15, which would then misread its memory.
inline void check_build() {
#if !__has_include("pg_yb_utils.h")
    if (std::getenv("YB_ENABLED_IN_POSTGRES"))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this uuidx library was built for PostgreSQL, not for YugabyteDB"),
                errhint("Build uuidx with PG_CONFIG set to YugabyteDB's own pg_config."));
#endif
}

// For code that counts on a duplicate key being an error, or on its writes being rolled back with
// the transaction. `what` is the subject of the message: "<what> cannot run while ... is on".
inline void refuse_unsafe_writes(const char *what) {
    if (!running())
        return;
    const auto refuse_under = [what](const char *setting, const char *effect) {
        if (strcmp(GetConfigOption(setting, false, false), "on") == 0)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("%s cannot run while %s is on", what, setting),
                    errdetail("With that setting, %s.", effect));
    };
    refuse_under("yb_enable_upsert_mode", "an insert overwrites a row that has the same key");
    refuse_under("yb_disable_transactional_writes", "writes do not roll back with the transaction");
}

} // namespace uuidx::yugabyte
