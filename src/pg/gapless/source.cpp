#include "pg/gapless/source.hpp"

#include "pg/guards/calls.hpp"
#include "pg/owner.hpp"
#include "pg/restoring.hpp"

extern "C" {
#include "replication/logicalworker.h"
#include "replication/worker_internal.h"
#include "storage/lock.h"
#include "tcop/pquery.h"
#include "utils/guc.h"
}

namespace uuidx::gapless {
namespace {

bool is_pg_restore() {
    return is_restoring() && strcmp(application_name, "pg_restore") == 0;
}

// A session can make any settings, so they alone must not pass for a parallel restore. The worker
// of pg_restore that has created a guard also holds this advisory lock. SQL's functions can't take
// it, as their locks have 1 or 2 in the last field.
LOCKTAG restore_lock() {
    LOCKTAG tag;
    SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0x75, 0x75696478, 3); // "uuidx"
    return tag;
}

bool holds_restore_lock;

bool is_restore_running() {
    const LOCKTAG tag = restore_lock();
    int other_holders;
    pfree(GetLockConflicts(&tag, ExclusiveLock, &other_holders));
    return holds_restore_lock || other_holders > 0;
}

} // namespace

void announce_restore(const Guard &guard) {
    if (holds_restore_lock || !is_pg_restore() || guards::uses_sql() ||
        get_rel_relkind(guard.table) != RELKIND_PARTITIONED_TABLE)
        return;
    const LOCKTAG tag = restore_lock();
    LockAcquire(&tag, ShareLock, true, false);
    holds_restore_lock = true;
}

Source source_of_rows(const Guard &guard) {
    if (IsLogicalWorker())
        return am_tablesync_worker() ? Source::table_copy : Source::other_database;
    if (is_restoring() && caller_owns(guard.table)) {
        if (guard.relation != guard.table && is_pg_restore() && is_restore_running())
            return Source::table_copy;
        if (ActivePortal && ActivePortal->commandTag == CMDTAG_COPY)
            return Source::other_database;
    }
    return SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA ? Source::replica_session
                                                                      : Source::application;
}

} // namespace uuidx::gapless
