#include "pg/gapless/moves.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/tableam.h"
#include "utils/memutils.h"
}

namespace uuidx::gapless {

Move &Move::at_depth(Counts &counts, int offset) {
    const int depth = DatumGetInt32(pg_trigger_depth(nullptr)) + offset;
    while (list_length(counts.moves) <= depth) {
        MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
        counts.moves = lappend(counts.moves, allocate(Move()));
        MemoryContextSwitchTo(caller);
    }
    return *items<Move>(counts.moves)[depth];
}

// Whether the updated row itself has moved. Series and number do not tell: two rows from before the
// guard may share them, and a MERGE may update one row and delete the other.
bool Move::has_left() const {
#ifdef UUIDX_YUGABYTE
    return true;
#else
    Relation leaf = table_open(leaf_, NoLock);
    TupleTableSlot *slot = table_slot_create(leaf, nullptr);
    ItemPointerData address = address_;
    const bool has_moved = table_tuple_fetch_row_version(leaf, &address, SnapshotAny, slot) &&
                           HeapTupleHeaderIndicatesMovedPartitions(
                               ExecFetchSlotHeapTuple(slot, false, nullptr)->t_data);
    ExecDropSingleTupleTableSlot(slot);
    table_close(leaf, NoLock);
    return has_moved;
#endif
}

void Move::begin(const TriggerData &update, Place place, std::optional<int64> proposed) {
    place_ = place;
    proposed_ = proposed;
    leaf_ = RelationGetRelid(update.tg_relation);
    address_ = update.tg_trigslot->tts_tid;
    command_ = GetActiveSnapshot()->curcid;
    deleted_ = false;
}

void Move::note_deletion(Place place) {
    deleted_ = is_running() && place == place_ && has_left();
}

} // namespace uuidx::gapless
