#include "pg/postgres.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/horizon/board.hpp"

#include <memory>

#include "pg/compat.hpp"
#include "pg/generators/shared.hpp"
#include "pg/horizon/old_sessions.hpp"

extern "C" {
#include "access/transam.h"
#include "storage/procarray.h"
}

namespace uuidx::horizon {
namespace {

// The name ends in the version of the layout. Backends with another version would not see our
// holds, so a release that changes it must treat ours as old sessions.
constexpr const char *segment_name = "uuidx_horizon_1";
constexpr const char *lock_name = "uuidx_horizon";

// For initialize(), which cannot find this out itself: it runs under a lock that looking up the
// generators' segment may need too.
bool old_release_has_run;

void initialize(void *memory) {
    Board &board = *std::construct_at(static_cast<Board *>(memory));
    for (Slot &slot : board.slots())
        std::construct_at(&slot);
#if PG_VERSION_NUM >= 190000
    board.tranche = LWLockNewTrancheId(lock_name);
#else
    board.tranche = LWLockNewTrancheId();
#endif
    LWLockInitialize(&board.lock, board.tranche);

    // Prepared transactions from before the server's start have lost their holds. Some may have
    // committed already, unseen by a snapshot that is still in use.
    if (max_prepared_xacts > 0) {
        board.distrust_prepared(true);
        board.add_ended(unknown_hold);
    }
    if (old_release_has_run)
        list_old_sessions(board);
}

} // namespace

void Board::add_ended(const Hold &hold) {
    ring[ended_count++ % ring.size()] = {hold, current_xmax()};
}

// A PGPROC keeps its xid after the prepared transaction has ended, so we ask whether it still runs.
void Board::distrust_prepared(bool only_recovered) {
    for (const PGPROC &proc : std::span(PreparedXactProcs, max_prepared_xacts)) {
        const TransactionId xid = proc.xid;
        if (TransactionIdIsValid(xid) && TransactionIdIsInProgress(xid) &&
            (!only_recovered || VirtualTransactionIdIsRecoveredPreparedXact(vxid_of(proc))))
            first_trusted_xid = std::max(first_trusted_xid.load(), widen(xid) + 1);
    }
}

Board &board() {
    static Board *mapped;
    if (!mapped) {
        old_release_has_run = shared_state_is_from_0_1_0();
        mapped =
            static_cast<Board *>(compat::named_segment(segment_name, Board::size(), initialize));
#if PG_VERSION_NUM < 190000
        LWLockRegisterTranche(mapped->tranche, lock_name);
#endif
        my_slot().database = MyDatabaseId;
        my_slot().pid = MyProcPid;
        forget_old_session(my_slot(), MyProcPid);
    }
    return *mapped;
}

Slot &my_slot() {
    return board().slots()[MyProc - ProcGlobal->allProcs];
}

// We read without ProcArrayLock, so that a commit does not take that lock once more. The value
// only rises, and our callers have already seen the end of the transactions that it must include.
uint64_t current_xmax() {
#if PG_VERSION_NUM >= 170000
    FullTransactionId xmax = TransamVariables->latestCompletedXid;
#else
    FullTransactionId xmax = ShmemVariableCache->latestCompletedXid;
#endif
    FullTransactionIdAdvance(&xmax);
    return U64FromFullTransactionId(xmax);
}

uint64_t widen(TransactionId xid) {
    const uint64_t near = current_xmax();
    return near + static_cast<int32_t>(xid - static_cast<TransactionId>(near));
}

// If xmax has not moved since the snapshot, then any transaction that has ended since is among
// those that the snapshot lists as open.
bool may_miss_a_commit(Snapshot snapshot, uint64_t xmax) {
    if (const uint64_t own_xmax = widen(snapshot->xmax); own_xmax != xmax)
        return own_xmax < xmax;
    return std::any_of(snapshot->xip, snapshot->xip + snapshot->xcnt, TransactionIdDidCommit);
}

} // namespace uuidx::horizon

#endif
