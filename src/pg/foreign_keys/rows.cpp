#include "pg/foreign_keys/rows.hpp"

#ifndef UUIDX_YUGABYTE

extern "C" {
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/snapmgr.h"
}

namespace uuidx::foreign_keys {
namespace {

TM_Result lock(Relation leaf, ItemPointerData address, TupleTableSlot *slot, LockTupleMode mode,
               Wait wait) {
    TM_FailureData failure;
    return table_tuple_lock(leaf, &address, SnapshotSelf, slot, GetCurrentCommandId(true), mode,
                            wait == Wait::yes ? LockWaitBlock : LockWaitSkip,
                            TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS, &failure);
}

// Calls visit(slot) with the latest version of a row that we have written, unless it is gone. A
// trigger may have updated the row again.
template <typename Visit>
void visit_latest(Relation leaf, TupleTableSlot *written, Visit visit) {
    ItemPointerData address = written->tts_tid;
    TableScanDesc scan = table_beginscan_tid(leaf, SnapshotSelf);
    table_tuple_get_latest_tid(scan, &address);
    table_endscan(scan);
    TupleTableSlot *slot = table_slot_create(leaf, nullptr);
    if (table_tuple_fetch_row_version(leaf, &address, SnapshotSelf, slot))
        visit(slot);
    ExecDropSingleTupleTableSlot(slot);
}

} // namespace

Shared share_row(Oid leaf, ItemPointerData address, Wait wait) {
    Relation relation = table_open(leaf, NoLock);
    Assert(CheckRelationLockedByMe(relation, RowShareLock, true));
    TupleTableSlot *slot = table_slot_create(relation, nullptr);
    const TM_Result result = lock(relation, address, slot, LockTupleKeyShare, wait);
    // The lock succeeds past an update that changes no column of a unique index. The id need not be
    // in one, so such an update may have changed it.
    const bool is_current =
        result == TM_Ok && table_tuple_satisfies_snapshot(relation, slot, SnapshotSelf);
    ExecDropSingleTupleTableSlot(slot);
    table_close(relation, NoLock);
    return is_current ? Shared::locked : result == TM_Deleted ? Shared::deleted : Shared::changed;
}

std::optional<Datum> current_value(Relation leaf, TupleTableSlot *written, AttrNumber column) {
    std::optional<Datum> current;
    visit_latest(leaf, written, [&](TupleTableSlot *slot) {
        const Form_pg_attribute layout = TupleDescAttr(RelationGetDescr(leaf), column - 1);
        bool is_null;
        const Datum value = slot_getattr(slot, column, &is_null);
        if (!is_null)
            current = datumCopy(value, layout->attbyval, layout->attlen);
    });
    return current;
}

void lock_exclusively(Relation leaf, TupleTableSlot *written) {
    CommandCounterIncrement();
    visit_latest(leaf, written, [&](TupleTableSlot *slot) {
        const TM_Result result = lock(leaf, slot->tts_tid, slot, LockTupleExclusive, Wait::yes);
        if (result != TM_Ok)
            elog(ERROR, "unexpected result %d of locking our own row", result);
    });
}

bool has_moved(HeapTuple deleted) {
    // The executor leaves this mark for concurrent updaters. Nothing else tells a trigger.
    return HeapTupleHeaderIndicatesMovedPartitions(deleted->t_data);
}

} // namespace uuidx::foreign_keys

#else

// Foreign keys are refused on YugabyteDB before any of these is called.
namespace uuidx::foreign_keys {

Shared share_row(Oid, ItemPointerData, Wait) {
    pg_unreachable();
}
std::optional<Datum> current_value(Relation, TupleTableSlot *, AttrNumber) {
    pg_unreachable();
}
void lock_exclusively(Relation, TupleTableSlot *) {
    pg_unreachable();
}
bool has_moved(HeapTuple) {
    pg_unreachable();
}

} // namespace uuidx::foreign_keys

#endif
