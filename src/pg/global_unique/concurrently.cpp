// Adding global uniqueness while writers go on.
//
// The triggers come first, so that writers claim their own keys from then on. The rows that were
// there are claimed in many small transactions, none of which waits for a writer. That pass misses
// rows that an update carries past it, and finds no duplicates, so one more checks everything.
#include "pg/global_unique/check.hpp"
#include "pg/global_unique/global_unique.hpp"
#include "pg/global_unique/registry.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/stamp.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/pg_inherits.h"
#include "commands/progress.h"
#include "executor/spi.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/resowner.h"
}

namespace uuidx::guards {
namespace {

#ifndef UUIDX_YUGABYTE

constexpr BlockNumber blocks_per_transaction = 64;
constexpr long lock_attempt_ms = 100, lock_pause_ms = 400;

// Runs work(), which takes strong locks. Writers queue behind whoever waits for one, so it gives up
// after a moment and tries again, unless the user has set a lock_timeout.
template <typename Work>
void run_between_writers(Work work) {
    if (LockTimeout > 0)
        return work();
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    for (volatile bool is_done = false; !is_done;) {
        BeginInternalSubTransaction(nullptr);
        PG_TRY();
        {
            const int settings = NewGUCNestLevel();
            set_meanwhile("lock_timeout", psprintf("%ld", lock_attempt_ms));
            work();
            AtEOXact_GUC(false, settings);
            ReleaseCurrentSubTransaction();
            is_done = true;
        }
        PG_CATCH();
        {
            MemoryContextSwitchTo(memory);
            ErrorData *error = CopyErrorData();
            FlushErrorState();
            RollbackAndReleaseCurrentSubTransaction();
            if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
                ReThrowError(error);
            FreeErrorData(error);
        }
        PG_END_TRY();
        MemoryContextSwitchTo(memory);
        CurrentResourceOwner = owner;
        if (!is_done) {
            WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, lock_pause_ms,
                      PG_WAIT_EXTENSION);
            ResetLatch(MyLatch);
            CHECK_FOR_INTERRUPTS();
        }
    }
}

// Runs one step in a transaction of its own.
template <typename Work>
void run_step(Work work) {
    PushActiveSnapshot(GetTransactionSnapshot());
    MemoryContext caller = MemoryContextSwitchTo(CurTransactionContext);
    const int settings = NewGUCNestLevel();
    set_meanwhile("search_path", "pg_catalog, pg_temp");
    work();
    AtEOXact_GUC(false, settings);
    MemoryContextSwitchTo(caller);
    PopActiveSnapshot();
    SPI_commit();
}

// The guard that this call has begun, with its registry locked.
const Guard &unfinished_guard(const Target &target, Oid registry) {
    LockRelationOid(target.table, AccessShareLock);
    LockRelationOid(registry, RowExclusiveLock);
    const Guard *guard = guard_of(target);
    if (!guard || guard->ledger != registry || guard->state != State::building)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the guard was dropped or rebuilt while it was being added"));
    return *guard;
}

// Returns false if the leaf has no blocks from there on.
bool claim_blocks(const Guard &guard, Oid leaf, BlockNumber first, BlockNumber *end) {
    const Guard *on_leaf = lock_leaf(guard, leaf, AccessShareLock);
    if (!on_leaf)
        return false;
    if (first == 0) {
        Relation relation = table_open(leaf, NoLock);
        *end = RelationGetNumberOfBlocks(relation);
        table_close(relation, NoLock);
        pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, *end);
    }
    const Key &key = key_of(*on_leaf);
    const Ledger registry{guard};
    key_selection(*on_leaf)->scan_blocks(
        first, blocks_per_transaction, push_latest_snapshot(), [&](const Row &row) {
            std::array<Datum, INDEX_MAX_KEYS> stored;
            if (row.values.has_null(key.count()))
                return;
            key.encode(row.values.datums, stored.data());
            registry.insert({stored.data(), nullptr}, ObjectIdGetDatum(leaf));
        });
    PopActiveSnapshot();
    pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE,
                                 std::min(first + blocks_per_transaction, *end));
    return first + blocks_per_transaction < *end;
}

void add_concurrently(const Target &target) {
    Oid registry = InvalidOid;
    List *leaves = NIL;
    MemoryContext lasting = CurrentMemoryContext;
    run_step([&] {
        // This lock lets writers through, and a long wait for it makes autovacuum give way.
        LockRelationOid(target.table, ShareUpdateExclusiveLock);
        find_all_inheritors(target.table, ShareUpdateExclusiveLock, nullptr);
        run_between_writers(
            [&] { registry = add_global_unique(target, Build::concurrently).ledger; });
        MemoryContextSwitchTo(lasting);
        leaves = leaves_of(target.table);
    });

    pgstat_progress_start_command(PROGRESS_COMMAND_CREATE_INDEX, target.table);
    pgstat_progress_update_param(PROGRESS_CREATEIDX_COMMAND,
                                 PROGRESS_CREATEIDX_COMMAND_CREATE_CONCURRENTLY);
    pgstat_progress_update_param(PROGRESS_CREATEIDX_PHASE, PROGRESS_CREATEIDX_PHASE_BUILD);
    pgstat_progress_update_param(PROGRESS_CREATEIDX_PARTITIONS_TOTAL, list_length(leaves));
    for (int done = 0; const ListCell &leaf : cells(leaves)) {
        bool has_more = true;
        for (BlockNumber first = 0, end = 0; has_more; first += blocks_per_transaction)
            run_step([&] {
                has_more =
                    claim_blocks(unfinished_guard(target, registry), leaf.oid_value, first, &end);
            });
        pgstat_progress_update_param(PROGRESS_CREATEIDX_PARTITIONS_DONE, ++done);
    }

    pgstat_progress_update_param(PROGRESS_CREATEIDX_PHASE,
                                 PROGRESS_CREATEIDX_PHASE_VALIDATE_TABLESCAN);
    run_step([&] {
        lock_against_ddl(target.table);
        verify_registry(unfinished_guard(target, registry));
    });
    run_step([&] {
        LockRelationOid(target.table, AccessShareLock);
        LockRelationOid(registry, ShareUpdateExclusiveLock);
        run_between_writers([&] {
            LockRelationOid(registry, AccessExclusiveLock);
            set_stamp(unfinished_guard(target, registry).ledger);
        });
    });
    pgstat_progress_end_command();
}

#endif

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_add_global_unique_concurrently) {
    [[maybe_unused]] const Target target = target_of(fcinfo);
    if (uses_sql())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a guard cannot be added concurrently on YugabyteDB"));
    if (!fcinfo->context || !IsA(fcinfo->context, CallContext) ||
        castNode(CallContext, fcinfo->context)->atomic)
        ereport(
            ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
            errmsg("uuidx_add_global_unique_concurrently cannot run inside a transaction block"));
#ifndef UUIDX_YUGABYTE
    SPI_connect_ext(SPI_OPT_NONATOMIC);
    add_concurrently(target);
    SPI_finish();
#endif
    PG_RETURN_VOID();
}
