#include "pg/global_unique/shortcut.hpp"

#include "pg/global_unique/global_unique.hpp"
#include "pg/global_unique/key.hpp"
#include "pg/global_unique/notes.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/statements.hpp"

#ifndef UUIDX_YUGABYTE

extern "C" {
#include "executor/execPartition.h"
#include "executor/executor.h"
}

namespace uuidx::guards {
namespace {

bool may_be_ours(const Trigger &trigger) {
    return trigger.tgtype == (TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER | TRIGGER_TYPE_INSERT) &&
           trigger.tgqual && trigger.tgnargs == 2;
}

// Does what the WHEN clause would, for a key of plain columns.
Datum claim_row(ExprState *clause, ExprContext *rows, bool *is_null) {
    *is_null = false;
    const Guard *guard = begin_write(*static_cast<Guard *>(clause->evalfunc_private));
    if (!guard)
        return BoolGetDatum(false);
    std::array<Datum, INDEX_MAX_KEYS> key;
    Datum *part = key.data();
    for (const Var *column : items<Var>(key_of(*guard).expressions)) {
        bool has_no_key;
        *part++ = slot_getattr(rows->ecxt_outertuple, column->varattno, &has_no_key);
        if (has_no_key)
            return BoolGetDatum(false);
    }
    return BoolGetDatum(claim_or_note(Ledger{*guard}, key.data()));
}

bool has_plain_key(const Guard &guard) {
    const Key &key = key_of(guard);
    return key.expressions && are_plain_columns(key.expressions, key.conditions);
}

void replace_clauses(ResultRelInfo *leaf, const EState &statement) {
    for (const Trigger &trigger : triggers_of(*leaf)) {
        if (!may_be_ours(trigger) || kind_of(trigger.tgfoid) != &global_unique)
            continue;
        const Guard *guard = find_guard(RelationGetRelid(leaf->ri_RelationDesc), trigger.tgargs[0]);
        if (guard && guard->state == State::whole && guard->armed && has_plain_key(*guard))
            set_when_clause(statement, leaf, trigger, claim_row, const_cast<Guard *>(guard));
    }
}

ExecProcNodeMtd make_row; // what a Result node runs

// A partition gets its ResultRelInfo only when a row is routed to it, and no hook runs between that
// and its triggers. So we route the row first; PostgreSQL then finds the partition open already.
TupleTableSlot *make_and_route_row(PlanState *source) {
    PlanState *write = latest_write();
    TupleTableSlot *row = make_row(source);
    if (!TupIsNull(row) && write && outerPlanState(write) == source) {
        ModifyTableState *insert = castNode(ModifyTableState, write);
        replace_clauses(ExecFindPartition(insert, insert->rootResultRelInfo,
                                          insert->mt_partition_tuple_routing, row, source->state),
                        *source->state);
    }
    return row;
}

void before_write(PlanState *write) {
    const auto *insert = reinterpret_cast<ModifyTableState *>(write);
    if (!IsA(write, ModifyTableState) || insert->operation != CMD_INSERT)
        return;
    PlanState *source = outerPlanState(write);
    const std::span triggers = triggers_of(*insert->rootResultRelInfo);
    if (!IsA(source, ResultState) || outerPlanState(source) ||
        std::none_of(triggers.begin(), triggers.end(), may_be_ours))
        return;

    if (!insert->mt_partition_tuple_routing) {
        replace_clauses(insert->rootResultRelInfo, *write->state);
    } else if (!make_row || make_row == source->ExecProcNodeReal) {
        make_row = source->ExecProcNodeReal;
        ExecSetExecProcNode(source, make_and_route_row);
    }
}

} // namespace

void speed_up_inserts() {
    call_before_each_write(before_write);
}

} // namespace uuidx::guards

#endif
