// uuid_v7_horizon() and its kin. holds.hpp explains how the horizon is found.
#include "pg/postgres.hpp"

#include "pg/generators/generators.hpp"
#include "pg/generators/mark.hpp"
#include "pg/horizon/holds.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"
#include "pg/types/uuid_datum.hpp"
#ifndef UUIDX_YUGABYTE
#include "pg/horizon/old_sessions.hpp"
#endif

extern "C" {
#include "access/xlog.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
}

namespace uuidx::horizon {
namespace {

void refuse_where_unknowable() {
    if (RecoveryInProgress())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the horizon is not available on a standby"),
                errdetail("Only the primary knows which open transactions have made ids."),
                errhint("Poll the primary."));

    // We are not told which table is polled, so any that the transaction uses counts.
    if (yugabyte::running() || citus::uses_distributed_table())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the horizon is not available for distributed tables"),
                errdetail("A server does not know which ids the other servers have made."));
}

// The floor must be taken before the holds are read; see the race in holds.hpp.
uint64_t find_horizon(Clock clock, Snapshot snapshot) {
    refuse_where_unknowable();
#ifdef UUIDX_YUGABYTE
    return unknown_floor;
#else
    if (clock == snowflakes)
        mark::check(database_state());
    const uint64_t floor = clock == uuids ? next_stamp() : database_state().snowflakes.floor();
    return std::min(floor, lowest_hold(clock, snapshot));
#endif
}

// A query can ask many times: for each partition, or for each row. If the answer rose meanwhile,
// the query would return a row and skip one with a lower id. So we keep each answer until the
// transaction ends.
//
// A snapshot is known by its xmax and its count of open transactions. That is enough, because of
// two different snapshots with one xmax, the later lists fewer.
struct Question {
    TimestampTz statement; // when the statement began, or its cursor was opened
    TransactionId xmax;
    uint32 open_transactions;
    int64_t clock;
};

struct Answer {
    Question question;
    uint64_t horizon;
};

HTAB *answers() {
    static HTAB *table;
    static MemoryContextCallback forget{[](void *) { table = nullptr; }, nullptr, nullptr};
    if (!table) {
        HASHCTL options{};
        options.keysize = sizeof(Question);
        options.entrysize = sizeof(Answer);
        options.hcxt = TopTransactionContext;
        table = hash_create("uuidx horizons", 4, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
        MemoryContextRegisterResetCallback(TopTransactionContext, &forget);
    }
    return table;
}

// The position of the horizon for the calling query, or unknown_floor.
uint64_t horizon_of(Clock clock) {
    if (!ActiveSnapshotSet())
        return unknown_floor;
    const Snapshot snapshot = GetActiveSnapshot();
    const Question question{ActivePortal ? ActivePortal->creation_time : 0, snapshot->xmax,
                            snapshot->xcnt, clock};
    if (const void *known = hash_search(answers(), &question, HASH_FIND, nullptr))
        return static_cast<const Answer *>(known)->horizon;

    const uint64_t horizon = find_horizon(clock, snapshot);
    static_cast<Answer *>(hash_search(answers(), &question, HASH_ENTER, nullptr))->horizon =
        horizon;
    return horizon;
}

} // namespace
} // namespace uuidx::horizon

using namespace uuidx;
using namespace uuidx::horizon;

SQL_FUNCTION(uuidx_uuid_v7_horizon) {
    const uint64_t stamp = horizon_of(uuids);
    if (stamp == unknown_floor)
        PG_RETURN_NULL();
    return id128_to_datum(UuidClock::id_of(stamp, 0));
}

SQL_FUNCTION(uuidx_snowflake_horizon) {
    const int64_t epoch_ms = PG_GETARG_INT64(0);
    const uint64_t position = horizon_of(snowflakes);
    if (position == unknown_floor)
        PG_RETURN_NULL();
    PG_RETURN_INT64(BigintClock<SnowflakeLayout>::nearest_id(position, epoch_ms));
}

// Only the update from 0.1.0 has a SQL function for this.
SQL_FUNCTION(uuidx_list_old_sessions) {
#ifndef UUIDX_YUGABYTE
    if (!yugabyte::running()) {
        Board &shared = board();
        LWLockAcquire(&shared.lock, LW_EXCLUSIVE);
        list_old_sessions(shared);
        LWLockRelease(&shared.lock);
    }
#endif
    PG_RETURN_VOID();
}
