#include "pg/guards/outwait.hpp"

#ifndef UUIDX_YUGABYTE

extern "C" {
#include "access/subtrans.h"
#include "access/xact.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"
}

namespace uuidx::guards {
namespace {

const volatile PGPROC *other; // null for a prepared transaction
TransactionId ours;
volatile sig_atomic_t has_cancelled;

// This takes no lock, so that a signal handler can call it. An answer that is out of date is
// harmless: the rival row was there, committed, when we looked.
bool other_waits_for_us() {
    const volatile LOCK *lock = other ? other->waitLock : nullptr;
    return lock && lock->tag.locktag_type == LOCKTAG_TRANSACTION &&
           lock->tag.locktag_field1 == ours;
}

// Only an error can end a wait for a lock early.
void cancel_if_waited_for() {
    if (!has_cancelled && !QueryCancelPending && other_waits_for_us()) {
        has_cancelled = true;
        QueryCancelPending = true;
        InterruptPending = true;
    }
}

// An ordinary wait, which pg_locks shows and lock_timeout ends, with a timer that looks at the
// other transaction. The errors that we catch need no subtransaction, as the wait holds nothing but
// its place in the lock's queue.
bool wait_and_watch(TransactionId changer, Relation table, ItemPointer address) {
    constexpr int period_ms = 10;
    static std::optional<TimeoutId> timer;
    if (!timer)
        timer = RegisterTimeout(USER_TIMEOUT, cancel_if_waited_for);

    MemoryContext memory = CurrentMemoryContext;
    volatile bool has_ended = true;
    has_cancelled = false;
    PG_TRY();
    {
        enable_timeout_every(*timer, GetCurrentTimestamp(), period_ms);
        XactLockTableWait(changer, table, address, XLTW_InsertIndexUnique);
        disable_timeout(*timer, false);
        CHECK_FOR_INTERRUPTS();
    }
    PG_CATCH();
    {
        disable_timeout(*timer, false);
        if (has_cancelled)
            QueryCancelPending = false;
        // Our own check for a deadlock may have come before the timer.
        if (!(geterrcode() == ERRCODE_QUERY_CANCELED && has_cancelled) &&
            !(geterrcode() == ERRCODE_T_R_DEADLOCK_DETECTED && other_waits_for_us()))
            PG_RE_THROW();
        LockErrorCleanup();
        MemoryContextSwitchTo(memory);
        FlushErrorState();
        has_ended = false;
    }
    PG_END_TRY();
    return has_ended;
}

} // namespace

bool outwait(TransactionId changer, Relation table, ItemPointer address) {
    other = BackendPidGetProc(BackendXidGetPid(SubTransGetTopmostTransaction(changer)));
    ours = GetCurrentTransactionIdIfAny();

    // Most such transactions are short, and the timer would keep them waiting for much longer.
    constexpr long first_pause_us = 20, poll_us = 10'000;
    for (long waited = 0; waited < poll_us && TransactionIdIsInProgress(changer);) {
        if (other_waits_for_us())
            return false;
        const long pause = first_pause_us + waited / 4;
        pg_usleep(pause);
        waited += pause;
        CHECK_FOR_INTERRUPTS();
    }
    return wait_and_watch(changer, table, address);
}

} // namespace uuidx::guards

#endif
