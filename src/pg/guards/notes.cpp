// The write path of global uniqueness. The triggers' WHEN clause notes each new id, and is true
// for a statement's first only. That one trigger event claims them all when the statement ends.
#include "pg/guards/calls.hpp"
#include "pg/guards/registry.hpp"

extern "C" {
#include "replication/logicalworker.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {
namespace {

// The notes of one statement for one guard. A cascading update is many statements that all end
// together, so a small batch does without a tuplestore, which is large.
struct Batch {
    static constexpr int small = 64;

    Guard guard;
    CommandId command;
    SubTransactionId subtransaction;
    TupleDesc shape;
    List *first_notes;
    Tuplestorestate *other_notes;
};

// Oldest first, in TopTransactionContext.
List *batches;

void discard(Batch *batch) {
    if (batch->other_notes)
        tuplestore_end(batch->other_notes);
    list_free_deep(batch->first_notes);
    FreeTupleDesc(batch->shape);
    pfree(batch);
}

void claim_batch(Batch *batch) {
    const Registry registry = Registry::open(batch->guard);
    check_shape(batch->shape, registry.shape);
    TupleTableSlot *slot = MakeSingleTupleTableSlot(registry.shape, &TTSOpsMinimalTuple);
    MemoryContext chunk =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx chunk", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(chunk);

    for (List *notes = list_copy(batch->first_notes);; notes = NIL) {
        for (size_t bytes = 0; bytes < chunk_bytes() && batch->other_notes &&
                               tuplestore_gettupleslot(batch->other_notes, true, false, slot);) {
            HeapTuple note = ExecCopySlotHeapTuple(slot);
            ExecClearTuple(slot);
            notes = lappend(notes, note);
            bytes += HEAPTUPLESIZE + note->t_len;
        }
        if (!notes)
            break;
        claim(registry, notes, Claimant::writer);
        MemoryContextReset(chunk);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(chunk);
    registry.close();
}

// Claims the notes of this command and of later ones, which it has caused. Earlier ones belong to
// statements that are still running, and may be half-way through a swap.
void claim_since(CommandId command) {
    while (batches && static_cast<Batch *>(llast(batches))->command >= command) {
        const int position = list_length(batches) - 1;
        auto *batch = static_cast<Batch *>(llast(batches));
        MemoryContext scratch =
            AllocSetContextCreate(CurrentMemoryContext, "uuidx batch", ALLOCSET_DEFAULT_SIZES);
        MemoryContext caller = MemoryContextSwitchTo(scratch);
        claim_batch(batch);
        MemoryContextSwitchTo(caller);
        MemoryContextDelete(scratch);
        batches = list_delete_nth_cell(batches, position);
        discard(batch);
    }
}

void at_transaction_end(XactEvent event, void *) {
    if (batches && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)) {
        PushActiveSnapshot(GetTransactionSnapshot());
        claim_since(FirstCommandId);
        PopActiveSnapshot();
    }
    batches = NIL;
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId, void *) {
    while (event == SUBXACT_EVENT_ABORT_SUB && batches &&
           static_cast<Batch *>(llast(batches))->subtransaction >= ended) {
        auto *batch = static_cast<Batch *>(llast(batches));
        batches = list_delete_last(batches);
        discard(batch);
    }
}

// Logical replication applies a statement row by row, so there the whole transaction is one batch.
CommandId current_command() {
    return IsLogicalWorker() ? FirstCommandId : GetActiveSnapshot()->curcid;
}

Batch *find_batch(const Guard &guard) {
    const CommandId command = current_command();
    for (int i = list_length(batches) - 1; i >= 0; i--) {
        auto *batch = static_cast<Batch *>(list_nth(batches, i));
        if (batch->command < command || batch->subtransaction < GetCurrentSubTransactionId())
            break;
        if (batch->guard.ledger == guard.ledger && batch->command == command)
            return batch;
    }
    return nullptr;
}

Batch *begin_batch(const Caller &caller) {
    watch_transactions<at_transaction_end, at_subtransaction_end>();
    auto *batch = static_cast<Batch *>(palloc(sizeof(Batch)));
    *batch = {caller.guard,
              current_command(),
              GetCurrentSubTransactionId(),
              CreateTupleDescCopy(caller.shape),
              NIL,
              nullptr};
    batches = lappend(batches, batch);
    return batch;
}

void add_note(Batch *batch, Datum *values, bool *nulls) {
    if (list_length(batch->first_notes) < Batch::small) {
        batch->first_notes =
            lappend(batch->first_notes, heap_form_tuple(batch->shape, values, nulls));
        return;
    }
    if (!batch->other_notes) {
        // Its file must outlive the statement's portal, as the batch may.
        ResourceOwner owner = CurrentResourceOwner;
        CurrentResourceOwner = TopTransactionResourceOwner;
        batch->other_notes = tuplestore_begin_heap(false, false, work_mem);
        CurrentResourceOwner = owner;
    }
    tuplestore_putvalues(batch->other_notes, batch->shape, values, nulls);
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx::guards;

SQL_FUNCTION(uuidx_note_id) {
    const Caller *caller = calling_guard(fcinfo, global_unique);
    if (!caller || PG_ARGISNULL(first_subject))
        PG_RETURN_BOOL(false);

    LedgerRow row;
    unpack(fcinfo, *caller, ObjectIdGetDatum(caller->relation), &row);

    MemoryContext per_row = MemoryContextSwitchTo(TopTransactionContext);
    Batch *batch = find_batch(caller->guard);
    const bool first = !batch;
    if (first)
        batch = begin_batch(*caller);
    check_shape(caller->shape, batch->shape);
    add_note(batch, row.values.data(), row.nulls.data());
    MemoryContextSwitchTo(per_row);
    PG_RETURN_BOOL(first && !IsLogicalWorker());
}

SQL_FUNCTION(uuidx_global_unique) {
    trigger_data(fcinfo);
    claim_since(current_command());
    return PointerGetDatum(nullptr);
}
