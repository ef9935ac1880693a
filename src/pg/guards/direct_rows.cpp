// The rows of users' tables on the direct path.
#include "pg/guards/storage_paths.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/guards/outwait.hpp"
#include "pg/owner.hpp"
#include "pg/table_access.hpp"

extern "C" {
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

// Evaluates a selection on the rows that a scan puts into the slot.
class Reader {
public:
    Relation leaf;
    TupleTableSlot *slot;

    explicit Reader(const Selection &selection)
        : leaf(table_open(selection.leaf, NoLock)), slot(table_slot_create(leaf, nullptr)),
          selection_(selection), context_(CreateStandaloneExprContext()) {
        context_->ecxt_scantuple = slot;
        if (is_plain_columns(selection))
            return;
        // The settings stay the owner's until close(), but the visitor runs as the caller.
        caller_ = become_owner(selection.table);
        GetUserIdAndSecContext(&owner_.user, &owner_.security_context);
        states_ = ExecInitExprList(selection.expressions, nullptr);
        condition_ = ExecInitQual(selection.conditions, nullptr);
        become(caller_);
    }

    void close() {
        if (states_)
            resume(caller_);
        FreeExprContext(context_, true);
        ExecDropSingleTupleTableSlot(slot);
        table_close(leaf, NoLock);
    }

    // Visits the slot's row if it meets the conditions and has the wanted values, if any are.
    void offer(const Values *wanted, RowVisitor visit) {
        CHECK_FOR_INTERRUPTS();
        MemoryContext caller = MemoryContextSwitchTo(context_->ecxt_per_tuple_memory);
        if ((states_ ? evaluate() : read_columns()) && (!wanted || has(*wanted)))
            visit({{datums_.data(), nulls_.data()}, slot});
        MemoryContextSwitchTo(caller);
        ResetExprContext(context_);
    }

private:
    const Selection &selection_;
    ExprContext *context_;
    List *states_ = NIL;
    ExprState *condition_ = nullptr;
    Identity caller_{}, owner_{};
    std::array<Datum, INDEX_MAX_KEYS + 1> datums_;
    std::array<bool, INDEX_MAX_KEYS + 1> nulls_;

    static void become(const Identity &identity) {
        SetUserIdAndSecContext(identity.user, identity.security_context);
    }

    bool read_columns() {
        for (int i = 0; const Var *column : items<Var>(selection_.expressions)) {
            datums_[i] = slot_getattr(slot, column->varattno, &nulls_[i]);
            i++;
        }
        return true;
    }

    bool evaluate() {
        become(owner_);
        const bool is_selected = ExecQual(condition_, context_);
        for (int i = 0; ExprState * state : items<ExprState>(is_selected ? states_ : NIL)) {
            datums_[i] = ExecEvalExpr(state, context_, &nulls_[i]);
            i++;
        }
        become(caller_);
        return is_selected;
    }

    bool has(Values wanted) const {
        for (int i = 0; i < list_length(selection_.expressions); i++) {
            const auto *expression = static_cast<Node *>(list_nth(selection_.expressions, i));
            if (nulls_[i] != wanted.is_null(i))
                return false;
            FmgrInfo *equals =
                &lookup_type_cache(exprType(expression), TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo;
            if (!nulls_[i] && !DatumGetBool(FunctionCall2Coll(equals, exprCollation(expression),
                                                              datums_[i], wanted.datums[i])))
                return false;
        }
        return true;
    }
};

void scan_leaf(const Selection &selection, const Values *wanted, Snapshot snapshot,
               RowVisitor visit) {
    Reader reader(selection);
    TableScanDesc scan = begin_table_scan(reader.leaf, snapshot);
    while (table_scan_getnextslot(scan, ForwardScanDirection, reader.slot))
        reader.offer(wanted, visit);
    table_endscan(scan);
    reader.close();
}

void scan_rows(const Selection &selection, Snapshot snapshot, RowVisitor visit) {
    scan_leaf(selection, nullptr, snapshot, visit);
}

void find_rows(const Selection &selection, Values wanted, Snapshot snapshot, RowVisitor visit) {
    if (!selection.is_indexed())
        return scan_leaf(selection, &wanted, snapshot, visit);

    Reader reader(selection);
    Relation index = index_open(selection.index, AccessShareLock);
    std::array<ScanKeyData, INDEX_MAX_KEYS> keys;
    const int count = list_length(selection.index_columns);
    for (int i = 0; i < count; i++) {
        const int position = list_nth_int(selection.index_columns, i);
        keys[i] = equality_key(index, i, wanted.datums[position], wanted.is_null(position));
    }
    IndexScanDesc scan =
        begin_index_scan(reader.leaf, index, snapshot, std::span(keys).first(count));
    while (index_getnext_slot(scan, ForwardScanDirection, reader.slot))
        reader.offer(&wanted, visit);
    index_endscan(scan);
    index_close(index, AccessShareLock);
    reader.close();
}

// Like a unique index, this takes no lock on the row and does not mind those who only hold one.
bool is_settled(const Selection &selection, Values, ItemPointerData address) {
    Relation leaf = table_open(selection.leaf, NoLock);
    TupleTableSlot *slot = table_slot_create(leaf, nullptr);
    const std::optional<TransactionId> changer = find_changer(leaf, address, slot);
    ExecDropSingleTupleTableSlot(slot);
    const bool stays =
        changer && (!TransactionIdIsValid(*changer) || !outwait(*changer, leaf, &address));
    table_close(leaf, NoLock);
    return stays;
}

// FOR KEY SHARE holds off an update only of columns that are in a unique index.
LockTupleMode mode_that_keeps_values(const Selection &selection, Relation leaf) {
    Bitmapset *used = nullptr;
    pull_varattnos(reinterpret_cast<Node *>(selection.expressions), 1, &used);
    return bms_is_subset(used, RelationGetIndexAttrBitmap(leaf, INDEX_ATTR_BITMAP_KEY))
               ? LockTupleKeyShare
               : LockTupleNoKeyExclusive;
}

bool lock_row(const Selection &selection, Values, ItemPointerData address) {
    Relation leaf = table_open(selection.leaf, RowShareLock);
    TupleTableSlot *slot = table_slot_create(leaf, nullptr);
    TM_FailureData failure;
    const TM_Result result =
        table_tuple_lock(leaf, &address, GetActiveSnapshot(), slot, GetCurrentCommandId(true),
                         mode_that_keeps_values(selection, leaf), LockWaitBlock,
                         TUPLE_LOCK_FLAG_LOCK_UPDATE_IN_PROGRESS, &failure);
    ExecDropSingleTupleTableSlot(slot);
    table_close(leaf, NoLock);
    return result == TM_Ok;
}

} // namespace

const RowPath direct_rows{scan_rows, find_rows, is_settled, lock_row};

void Selection::scan_blocks(BlockNumber first, BlockNumber count, Snapshot snapshot,
                            RowVisitor visit) const {
    Reader reader(*this);
    ItemPointerData from, to;
    ItemPointerSet(&from, first, FirstOffsetNumber);
    ItemPointerSet(&to, first + count - 1, MaxOffsetNumber);
    TableScanDesc scan = begin_range_scan(reader.leaf, snapshot, from, to);
    while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, reader.slot))
        reader.offer(nullptr, visit);
    table_endscan(scan);
    reader.close();
}

} // namespace uuidx::guards

#endif
