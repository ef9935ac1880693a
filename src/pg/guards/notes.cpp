// The write path of global uniqueness. The triggers' WHEN clause notes each new id, and is true
// once for each statement. That one trigger event claims them all when the statement ends.
#include "pg/guards/calls.hpp"
#include "pg/guards/registry.hpp"

#include <utility>

extern "C" {
#include "replication/logicalworker.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {
namespace {

// The notes of one statement for one guard.
struct Batch {
    Guard guard;
    CommandId command;
    SubTransactionId subtransaction;
    TupleDesc shape;
    List *notes; // the latest, up to a chunk
    size_t bytes;
    Tuplestorestate *spilled;
};

// Oldest first, in TopTransactionContext.
List *batches;

void discard(Batch *batch) {
    if (batch->spilled)
        tuplestore_end(batch->spilled);
    list_free_deep(batch->notes);
    FreeTupleDesc(batch->shape);
    pfree(batch);
}

// Calls work(registry) in a memory context that is then deleted.
template <typename Work>
void with_registry(const Batch &batch, Work work) {
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx claims", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    const Registry registry = Registry::open(batch.guard);
    check_shape(batch.shape, registry.shape);
    work(registry);
    registry.close();
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
}

// Ids that are certainly new need not wait for the end of the statement. The others go to a file.
void make_room(Batch *batch) {
    if (!batch->spilled) {
        // The file must outlive the statement's portal, as the batch may.
        ResourceOwner owner = CurrentResourceOwner;
        CurrentResourceOwner = TopTransactionResourceOwner;
        batch->spilled = tuplestore_begin_heap(false, false, work_mem);
        CurrentResourceOwner = owner;
    }
    with_registry(*batch, [&](const Registry &registry) {
        List *rest =
            insert_directly(registry, registry.sorted(batch->notes)).value_or(batch->notes);
        for (const ListCell &note : cells(rest))
            tuplestore_puttuple(batch->spilled, row_in(note));
    });
    list_free_deep(batch->notes);
    batch->notes = NIL;
    batch->bytes = 0;
}

List *read_chunk(Tuplestorestate *spilled, TupleDesc shape) {
    TupleTableSlot *slot = MakeSingleTupleTableSlot(shape, &TTSOpsMinimalTuple);
    List *notes = NIL;
    for (size_t bytes = 0;
         bytes < chunk_bytes() && tuplestore_gettupleslot(spilled, true, false, slot);) {
        HeapTuple note = ExecCopySlotHeapTuple(slot);
        notes = lappend(notes, note);
        bytes += HEAPTUPLESIZE + note->t_len;
    }
    return notes;
}

void claim_batch(const Batch &batch) {
    if (batch.notes)
        with_registry(batch, [&](const Registry &registry) {
            claim(registry, batch.notes, Claimant::writer);
        });
    while (batch.spilled && !tuplestore_ateof(batch.spilled))
        with_registry(batch, [&](const Registry &registry) {
            if (List *notes = read_chunk(batch.spilled, registry.shape))
                claim(registry, notes, Claimant::writer);
        });
}

// Claims the notes of this command and of later ones, which it has caused. Earlier ones belong to
// statements that are still running, and may be half-way through a swap.
void claim_since(CommandId command) {
    while (batches && static_cast<Batch *>(llast(batches))->command >= command) {
        const int position = list_length(batches) - 1;
        auto *batch = static_cast<Batch *>(llast(batches));
        claim_batch(*batch);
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
    *batch = {};
    batch->guard = caller.guard;
    batch->command = current_command();
    batch->subtransaction = GetCurrentSubTransactionId();
    batch->shape = CreateTupleDescCopy(caller.shape);
    batches = lappend(batches, batch);
    return batch;
}

// Most statements write one row, with a new id. Claiming that at once saves the trigger event.
bool claim_at_once(const Caller &caller, LedgerRow *row) {
    const Registry registry = Registry::open(caller.guard);
    check_shape(caller.shape, registry.shape);
    HeapTuple note = heap_form_tuple(registry.shape, row->values.data(), row->nulls.data());
    const bool claimed = insert_directly(registry, list_make1(note)) == std::optional(NIL);
    registry.close();
    return claimed;
}

void add_note(Batch *batch, LedgerRow *row) {
    HeapTuple note = heap_form_tuple(batch->shape, row->values.data(), row->nulls.data());
    batch->notes = lappend(batch->notes, note);
    batch->bytes += HEAPTUPLESIZE + note->t_len;
    if (batch->bytes >= chunk_bytes())
        make_room(batch);
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_note_id) {
    const Caller *caller = calling_guard(fcinfo, global_unique);
    if (!caller || PG_ARGISNULL(first_subject))
        PG_RETURN_BOOL(false);

    LedgerRow row;
    unpack(fcinfo, *caller, ObjectIdGetDatum(caller->relation), &row);

    Batch *batch = find_batch(caller->guard);
    const bool first = !batch;
    if (!std::exchange(caller->has_noted, true) && first && claim_at_once(*caller, &row))
        PG_RETURN_BOOL(false);

    MemoryContext per_row = MemoryContextSwitchTo(TopTransactionContext);
    if (first)
        batch = begin_batch(*caller);
    check_shape(caller->shape, batch->shape);
    add_note(batch, &row);
    MemoryContextSwitchTo(per_row);
    PG_RETURN_BOOL(first && !IsLogicalWorker());
}

SQL_FUNCTION(uuidx_global_unique) {
    trigger_data(fcinfo);
    claim_since(current_command());
    return PointerGetDatum(nullptr);
}
