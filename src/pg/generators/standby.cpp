// Waits for synchronous standbys outside a commit, and makes a commit wait for them.
#include "pg/generators/standby.hpp"

#include <utility>

extern "C" {
#include "access/xlog.h"
#include "postmaster/interrupt.h"
#include "replication/walsender_private.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/guc.h"
#include "utils/wait_event.h"
}

namespace uuidx::standby {
namespace {

bool commit_is_forced;

// The setting is changed at the last moment, so that no later SET in the transaction undoes it.
void on_transaction_event(XactEvent event, void *) {
    const bool commits = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
    if (commit_is_forced && commits && synchronous_commit < SYNCHRONOUS_COMMIT_REMOTE_WRITE)
        set_config_option("synchronous_commit", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
                          true, 0, false);
    commit_is_forced = false;
}

} // namespace

#ifndef UUIDX_YUGABYTE
// How far the synchronous standbys have written or flushed the WAL, as this session requires.
static XLogRecPtr confirmed_lsn() {
    const int mode = synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE ? SYNC_REP_WAIT_WRITE
                                                                           : SYNC_REP_WAIT_FLUSH;
    LWLockAcquire(SyncRepLock, LW_SHARED);
    const XLogRecPtr lsn = WalSndCtl->lsn[mode];
    LWLockRelease(SyncRepLock);
    return lsn;
}

// SyncRepWaitForLSN() is made for commits: when it is cancelled, it tells the client that the
// transaction has committed, and returns as if the standby had answered. So we poll instead.
void wait_for(XLogRecPtr lsn) {
    XLogFlush(lsn);
    for (long round = 0; commits_wait() && confirmed_lsn() < lsn; round++) {
        WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                  std::min(1 + round / 8, 100L), WAIT_EVENT_SYNC_REP);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();

        // Clearing synchronous_standby_names is how an administrator ends such waits.
        if (ConfigReloadPending) {
            ConfigReloadPending = false;
            ProcessConfigFile(PGC_SIGHUP);
        }
    }
}
#endif

void force_synchronous_commit() {
    static bool registered;
    if (!std::exchange(registered, true))
        RegisterXactCallback(on_transaction_event, nullptr);
    commit_is_forced = true;
}

} // namespace uuidx::standby
