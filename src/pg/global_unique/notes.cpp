#include "pg/global_unique/notes.hpp"

#include "pg/global_unique/global_unique.hpp"
#include "pg/global_unique/registry.hpp"
#include "pg/global_unique/shortcut.hpp"
#include "pg/guards/calls.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "replication/logicalworker.h"
#include "utils/resowner.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {
namespace {

// The notes of one statement for one guard. Its memory and its file belong to the subtransaction,
// whose abort frees them. Ending the tuplestore then would write to the file, which can fail.
struct Batch {
    const Guard *guard;
    CommandId command;
    SubTransactionId subtransaction;
    MemoryContext memory;
    TupleDesc shape; // the key, and then the leaf
    Tuplestorestate *notes;
};

// Oldest first, in TopTransactionContext.
List *batches;

Batch *last_batch() {
    return batches ? static_cast<Batch *>(llast(batches)) : nullptr;
}

// As many notes as fit into work_mem.
List *read_notes(const Batch &batch, const Guard &guard) {
    TupleTableSlot *slot = MakeSingleTupleTableSlot(batch.shape, &TTSOpsMinimalTuple);
    List *notes = NIL;
    while (MemoryContextMemAllocated(CurrentMemoryContext, false) < work_mem * size_t{1024} &&
           tuplestore_gettupleslot(batch.notes, true, false, slot)) {
        slot_getallattrs(slot);
        const Oid leaf = DatumGetObjectId(slot->tts_values[batch.shape->natts - 1]);
        notes = lappend(notes, make_note(guard, leaf, slot->tts_values));
    }
    return notes;
}

void claim_last_batch() {
    const Batch &batch = *last_batch();
    // A guard that has been dropped and added again meanwhile has checked these rows.
    const Guard *guard = guard_on(batch.guard->table, *batch.guard);
    guard = guard && guard->ledger == batch.guard->ledger ? begin_write(*guard) : nullptr;
    MemoryContext chunk =
        AllocSetContextCreate(batch.memory, "uuidx claims", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(chunk);
    while (guard && !tuplestore_ateof(batch.notes)) {
        claim_all(*guard, read_notes(batch, *guard), Claimant::statement);
        MemoryContextReset(chunk);
    }
    MemoryContextSwitchTo(caller);
    batches = list_delete_ptr(batches, const_cast<Batch *>(&batch));
    tuplestore_end(batch.notes);
    MemoryContextDelete(batch.memory);
}

// Logical replication fires no event for its notes, and neither does a trigger that is half
// disabled.
void claim_before_commit(SubTransactionId committing) {
    while (batches && last_batch()->subtransaction >= committing) {
        PushActiveSnapshot(GetTransactionSnapshot());
        claim_last_batch();
        PopActiveSnapshot();
    }
}

void at_transaction_end(XactEvent event, void *) {
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        claim_before_commit(TopSubTransactionId);
    // No row is committed without its claim.
    Assert(!batches || (event != XACT_EVENT_COMMIT && event != XACT_EVENT_PREPARE));
    batches = NIL;
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId, void *) {
    if (event == SUBXACT_EVENT_PRE_COMMIT_SUB)
        claim_before_commit(ended);
    while (event == SUBXACT_EVENT_ABORT_SUB && batches && last_batch()->subtransaction >= ended)
        batches = list_delete_last(batches);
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
        if (batch->guard->ledger == guard.ledger && batch->command == command)
            return batch;
    }
    return nullptr;
}

Batch *begin_batch(const Guard &guard) {
    watch_transactions<at_transaction_end, at_subtransaction_end>();
    MemoryContext memory =
        AllocSetContextCreate(CurTransactionContext, "uuidx notes", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    TupleDesc shape = key_of(guard).row_shape(false);

    // The file must outlive the statement's portal, as the batch may.
    ResourceOwner owner = CurrentResourceOwner;
    CurrentResourceOwner = CurTransactionResourceOwner;
    Batch *batch = allocate(Batch{&guard, current_command(), GetCurrentSubTransactionId(), memory,
                                  shape, tuplestore_begin_heap(false, false, work_mem)});
    CurrentResourceOwner = owner;

    MemoryContextSwitchTo(TopTransactionContext);
    batches = lappend(batches, batch);
    MemoryContextSwitchTo(caller);
    return batch;
}

// Returns whether this is the statement's first note for the guard.
bool add_note(const Guard &on_leaf, const Datum *values) {
    Batch *known = find_batch(on_leaf);
    const Batch *batch = known ? known : begin_batch(on_leaf);
    const Key &key = key_of(on_leaf);
    std::array<Datum, INDEX_MAX_KEYS + 1> row;
    std::array<bool, INDEX_MAX_KEYS + 1> nulls{};
    std::copy_n(key.copy(values), key.count(), row.begin());
    row[key.count()] = ObjectIdGetDatum(on_leaf.relation);
    tuplestore_putvalues(batch->notes, batch->shape, row.data(), nulls.data());
    return !known;
}

// The guards that a call of note_key() works for, for the length of a statement. A column may have
// a guard at more than one level of partitions.
struct Call {
    Oid leaf;
    int first_part;   // among the function's arguments
    List *registries; // of Ledger, each with its guard as it applies to the leaf
};

Call *begin_call(FunctionCallInfo fcinfo) {
#ifndef UUIDX_YUGABYTE
    speed_up_inserts();
#endif
    List *arguments = when_arguments(fcinfo);
    const bool by_index = list_length(arguments) > 1;
    Call *call = allocate(Call{PG_GETARG_OID(0), by_index ? 2 : 1, NIL});
    const Oid index = by_index ? PG_GETARG_OID(1) : InvalidOid;
    if (by_index)
        arguments = list_delete_first(arguments);

    for (const Guard *guard : items<Guard>(guards_on(call->leaf))) {
        if (guard->kind != &global_unique)
            continue;
        const auto is_meant = [&] {
            return subject_index(*guard) == index &&
                   same_subjects(arguments, key_of(*guard).expressions);
        };
        // Without its definition, any guard may be the one.
        if ((!guard->subjects || is_meant()) && (guard = begin_write(*guard)) && is_meant())
            call->registries = lappend(call->registries, allocate(Ledger{*guard}));
    }
    return call;
}

} // namespace

bool claim_or_note(const Ledger &registry, const Datum *key) {
    return !claim_now(registry, key) && add_note(registry.guard, key) && !IsLogicalWorker();
}

// Claims the notes of this command and of later ones, which it has caused. Earlier ones belong to
// statements that are still running, and may be half-way through a swap.
void claim_pending() {
    while (batches && last_batch()->command >= current_command())
        claim_last_batch();
}

bool has_pending_notes() {
    return batches != NIL;
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_note_key) {
    FmgrInfo *info = fcinfo->flinfo;
    const auto *call = static_cast<Call *>(info->fn_extra);
    if (!call || call->leaf != PG_GETARG_OID(0)) {
        // For a foreign key's sake, a row move is also shown to the parent's triggers, with no OID.
        MemoryContext per_row = MemoryContextSwitchTo(info->fn_mcxt);
        call = static_cast<Call *>(info->fn_extra = begin_call(fcinfo));
        MemoryContextSwitchTo(per_row);
    }

    std::array<Datum, FUNC_MAX_ARGS> key;
    for (int i = call->first_part; i < PG_NARGS(); i++) {
        if (PG_ARGISNULL(i))
            PG_RETURN_BOOL(false);
        key[i - call->first_part] = PG_GETARG_DATUM(i);
    }
    bool needs_event = false;
    for (const Ledger *registry : items<Ledger>(call->registries))
        needs_event |= claim_or_note(*registry, key.data());
    PG_RETURN_BOOL(needs_event);
}

SQL_FUNCTION(uuidx_global_unique) {
    trigger_data(fcinfo);
    claim_pending();
    return Datum{0};
}
