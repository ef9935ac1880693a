// We cannot tell which library another session has loaded, or whether it has loaded any. So once
// 0.1.0 may have run on this server, every session is suspect until it uses the board or ends.
//
// An idle session must not stop a poller, as a connection pool can keep it for days. So the horizon
// is still known if no listed session is in a transaction and the snapshot has missed no commit.
#include "pg/postgres.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/horizon/old_sessions.hpp"

extern "C" {
#include "storage/procarray.h"
}

namespace uuidx::horizon {
namespace {

PGPROC &process_of(Board &board, const Slot &slot) {
    return ProcGlobal->allProcs[&slot - board.slots().data()];
}

// Whether any listed session is still connected. Those that we find gone are taken off the list.
bool any_is_connected(Board &board) {
    for (Slot &slot : board.slots()) {
        const int pid = slot.old_pid;
        if (pid != 0 && BackendPidGetProc(pid) == &process_of(board, slot))
            return true;
        forget_old_session(slot, pid);
    }
    return false;
}

} // namespace

void list_old_sessions(Board &board) {
    for (Slot &slot : board.slots()) {
        const PGPROC &process = process_of(board, slot);
        if (process.pid != 0 && process.pid != slot.pid && OidIsValid(process.databaseId) &&
            !(process.statusFlags & PROC_IS_AUTOVACUUM))
            slot.old_pid = process.pid;
    }
    board.has_old_sessions = true;
}

bool may_miss_an_old_session(Board &board, Snapshot snapshot) {
    if (!board.has_old_sessions)
        return false;

    // Under ProcArrayLock, a transaction that no longer runs is counted in current_xmax().
    bool any_running = false;
    LWLockAcquire(ProcArrayLock, LW_SHARED);
    for (const Slot &slot : board.slots()) {
        const PGPROC &process = process_of(board, slot);
        any_running |= slot.old_pid != 0 && slot.old_pid == process.pid &&
                       process.databaseId == MyDatabaseId &&
                       VirtualTransactionIdIsValid(vxid_of(process));
    }
    LWLockRelease(ProcArrayLock);

    // Old sessions may have prepared transactions, which outlive them. When the last old session
    // has gone, an unknown hold in the ring stands for them all, for the snapshots that are still
    // in use.
    LWLockAcquire(&board.lock, LW_EXCLUSIVE);
    const bool all_gone = !any_is_connected(board);
    board.distrust_prepared(false);
    if (all_gone) {
        board.add_ended(unknown_hold);
        board.has_old_sessions = false;
    }
    LWLockRelease(&board.lock);
    return any_running || may_miss_a_commit(snapshot, current_xmax());
}

} // namespace uuidx::horizon

#endif
