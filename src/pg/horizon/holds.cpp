// Taking a hold, moving it when its transaction ends, and finding the lowest. See holds.hpp.
#include "pg/horizon/holds.hpp"

#ifndef UUIDX_YUGABYTE

#include <utility>

#include "pg/horizon/board.hpp"
#include "pg/horizon/old_sessions.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/parallel.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "storage/procarray.h"
#include "utils/snapmgr.h"
}

namespace uuidx::horizon {
namespace {

// Set while the current transaction has a hold in this backend's slot.
Slot *slot_in_use;

// The transaction that the hold belongs to. In a parallel worker, that is the leader's.
VirtualTransactionId holder;

// Puts our hold on the watch list, where a parallel leader and its workers share one entry. Needs
// the board's lock.
void watch(Board &shared, const Hold &hold) {
    for (Watched &entry : std::span(shared.watch_list(), shared.watched_count)) {
        if (VirtualTransactionIdEquals(entry.vxid, holder)) {
            for (const Clock clock : {uuids, snowflakes})
                entry.hold.floors[clock] = std::min(entry.hold.floors[clock], hold.floors[clock]);
            return;
        }
    }
    shared.watch_list()[shared.watched_count++] = {hold, holder};
}

// We go by the xid if we know it. VirtualXactLock() needs none, and follows a transaction through
// PREPARE, but is slower.
bool has_ended(const Watched &entry) {
    return TransactionIdIsValid(entry.hold.xid) ? !TransactionIdIsInProgress(entry.hold.xid)
                                                : VirtualXactLock(entry.vxid, false);
}

// Moves the holds of transactions that have ended from the watch list to the ring.
void sweep_watch_list(Board &shared) {
    LWLockAcquire(&shared.lock, LW_EXCLUSIVE);
    Watched *list = shared.watch_list();
    for (int i = shared.watched_count; i-- > 0;) {
        if (has_ended(list[i])) {
            shared.add_ended(list[i].hold);
            list[i] = list[--shared.watched_count];
        }
    }
    LWLockRelease(&shared.lock);
}

// Moves the hold out of our slot when the transaction, or our part in it, has ended. The hold of a
// transaction that has aborted or has written nothing is simply dropped.
void on_transaction_event(XactEvent event, void *) {
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PARALLEL_PRE_COMMIT ||
        event == XACT_EVENT_PRE_PREPARE)
        return;
    is_held = {};
    Slot *slot = std::exchange(slot_in_use, nullptr);
    if (!slot)
        return;

    // We rely on new snapshots seeing a commit by now, which PostgreSQL does not document.
    Assert(!TransactionIdIsValid(MyProc->xid));
    const Hold hold{
        {slot->floors[uuids], slot->floors[snowflakes]}, MyDatabaseId, GetTopTransactionIdIfAny()};
    const bool goes_on = event == XACT_EVENT_PREPARE || IsParallelWorker();
    if (goes_on || (event == XACT_EVENT_COMMIT && TransactionIdIsValid(hold.xid))) {
        Board &shared = board();
        LWLockAcquire(&shared.lock, LW_EXCLUSIVE);
        if (goes_on)
            watch(shared, hold);
        else
            shared.add_ended(hold);
        LWLockRelease(&shared.lock);
    }
    for (std::atomic<uint64_t> &floor : slot->floors)
        floor.store(no_floor, std::memory_order_release);
}

// The lowest floor among the ended transactions that the snapshot cannot see. We read from the
// newest entry back to the first that ended before the snapshot was taken. If that one has been
// overwritten, the floor is unknown. Needs the board's lock.
uint64_t lowest_in_ring(Board &shared, Clock clock, Snapshot snapshot) {
    const uint64_t xmax = widen(snapshot->xmax);
    uint64_t lowest = no_floor;
    for (uint64_t age = 1; age <= shared.ended_count; age++) {
        if (age > shared.ring.size())
            return unknown_floor;
        const Ended &entry = shared.ring[(shared.ended_count - age) % shared.ring.size()];
        if (entry.xmax < xmax)
            break;
        if (entry.hold.floor_here(clock) < lowest &&
            (TransactionIdIsValid(entry.hold.xid) ? XidInMVCCSnapshot(entry.hold.xid, snapshot)
                                                  : may_miss_a_commit(snapshot, entry.xmax)))
            lowest = entry.hold.floors[clock];
    }
    return lowest;
}

} // namespace

void hold(Clock clock, uint64_t floor) {
    static bool registered;
    if (!std::exchange(registered, true))
        RegisterXactCallback(on_transaction_event, nullptr);

    // A transaction that began on a standby can insert nothing, even after a promotion.
    if (!RecoveryInProgress() && !yugabyte::running()) {
        if (Board &shared = board(); shared.watched_count >= Board::max_open())
            sweep_watch_list(shared);
        holder = vxid_of(*(IsParallelWorker() ? MyProc->lockGroupLeader : MyProc));
        slot_in_use = &my_slot();
        slot_in_use->floors[clock] = floor;
    }
    is_held[clock] = true;
}

uint64_t lowest_hold(Clock clock, Snapshot snapshot) {
    Board &shared = board();
    if (snapshot->takenDuringRecovery || may_miss_an_old_session(shared, snapshot) ||
        widen(snapshot->xmin) < shared.first_trusted_xid)
        return unknown_floor;

    uint64_t lowest = no_floor;
    for (const Slot &slot : shared.slots())
        if (slot.database == MyDatabaseId)
            lowest = std::min(lowest, slot.floors[clock].load());

    if (shared.watched_count > 0)
        sweep_watch_list(shared);
    LWLockAcquire(&shared.lock, LW_SHARED);
    for (const Watched &entry : std::span(shared.watch_list(), shared.watched_count))
        lowest = std::min(lowest, entry.hold.floor_here(clock));
    lowest = std::min(lowest, lowest_in_ring(shared, clock, snapshot));
    LWLockRelease(&shared.lock);
    return lowest;
}

} // namespace uuidx::horizon

#endif
