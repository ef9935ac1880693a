// What differs on YugabyteDB.
#pragma once

#include "pg/postgres.hpp"

#include <cstdlib>

extern "C" {
#include "executor/spi.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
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
#ifndef UUIDX_YUGABYTE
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

// Stands in for pg_sequence_last_value(), which always returns null there.
inline Datum sequence_last_value(PG_FUNCTION_ARGS) {
    const Oid sequence = PG_GETARG_OID(0);
    const char *schema = get_namespace_name(get_rel_namespace(sequence));
    const char *name = quote_qualified_identifier(schema, get_rel_name(sequence));

    SPI_connect();
    SPI_execute(psprintf("SELECT CASE WHEN is_called THEN last_value END FROM %s", name), true, 1);
    const Datum value =
        SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &fcinfo->isnull);
    SPI_finish();
    return value;
}

// Runs work() in one backend of the whole cluster at a time.
//
// YugabyteDB's lock manager either grants every lock at once or keeps it until the transaction
// ends, as it is configured. Only a session's advisory lock both excludes and can be given back.
template <typename Work>
void with_cluster_lock(Work work) {
    constexpr int64_t key = 0x7575696478; // "uuidx"
    DirectFunctionCall1(pg_advisory_lock_int8, Int64GetDatum(key));
    PG_TRY();
    work();
    PG_FINALLY();
    DirectFunctionCall1(pg_advisory_unlock_int8, Int64GetDatum(key));
    PG_END_TRY();
}

// All nodes share one mark, and each keeps it about a second ahead of its clock. A node that
// skipped to the others' marks would push them on in turn, without end. It has no need to, as their
// ids have other node numbers. A mark further off than this is from a restore or uuidx_advance().
inline bool is_renewal_by_peer(int64_t found_ms, int64_t own_mark_ms, int64_t clock_ms) {
    constexpr int64_t peer_lead_ms = 2000;
    return running() && own_mark_ms != 0 &&
           found_ms <= std::max(own_mark_ms, clock_ms) + peer_lead_ms;
}

} // namespace uuidx::yugabyte
