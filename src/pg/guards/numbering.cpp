// The write path of gapless numbers.
//
// A BEFORE trigger proposes the next number of the row's series. It counts as given only when the
// WHEN clause of the AFTER trigger sees the row in the table, so a row that ON CONFLICT or another
// trigger skips leaves its number to the next.
#include "pg/guards/counters.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "replication/logicalworker.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/pquery.h"
#include "utils/guc.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
}

namespace uuidx::guards {
void check_number_type(Oid type) {
    if (type != INT2OID && type != INT4OID && type != INT8OID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("gapless numbers need a column of type smallint, integer or bigint, not %s",
                       format_type_be(type)));
}

namespace {

int64 to_number(Datum value, Oid type) {
    check_number_type(type);
    return type == INT2OID   ? DatumGetInt16(value)
           : type == INT4OID ? DatumGetInt32(value)
                             : DatumGetInt64(value);
}

Datum from_number(int64 number, Oid type) {
    check_number_type(type);
    const Datum value = Int64GetDatum(number);
    return type == INT2OID   ? DirectFunctionCall1(int82, value)
           : type == INT4OID ? DirectFunctionCall1(int84, value)
                             : value;
}

// A parallel restore may create a table's triggers before it has loaded all partitions. It is known
// by the settings that every dump begins with, which no application would work under.
bool is_being_restored(Oid relation) {
    return !check_function_bodies && !row_security && *namespace_search_path == '\0' &&
           get_rel_relispartition(relation) && caller_owns(relation);
}

// Whether the row is a copy of one from another database, which stays as it is even without a
// number.
bool is_copy(Oid relation) {
    return IsLogicalWorker() ||
           (is_being_restored(relation) && ActivePortal && ActivePortal->commandTag == CMDTAG_COPY);
}

// A trigger that fires during a move may run an update of its own, so each depth has its state.
// Our BEFORE trigger is one level further down than the WHEN clauses of its statement.
Updating &update_of(const Caller &caller, bool in_trigger) {
    return updating(caller.guard, caller.shape,
                    DatumGetInt32(pg_trigger_depth(nullptr)) - in_trigger);
}

HeapTuple counter_row(const Caller &caller, LedgerRow *row) {
    return heap_form_tuple(caller.shape, row->values.data(), row->nulls.data());
}

bool same_rows(HeapTuple a, HeapTuple b) {
    return a->t_len == b->t_len && memcmp(a->t_data, b->t_data, a->t_len) == 0;
}

bool is_row_of(const Updating &update, const Caller &caller, LedgerRow *row) {
    return update.row && update.command == GetActiveSnapshot()->curcid &&
           same_rows(update.row, counter_row(caller, row));
}

void widen_number(const Caller &caller, LedgerRow *row) {
    if (!row->nulls[0])
        row->values[0] = Int64GetDatum(to_number(row->values[0], caller.column_type));
}

int64 next_number(const Caller &caller, const LedgerRow &row) {
    const int64 last = last_number(caller.guard, caller.shape, row);
    return DatumGetInt64(DirectFunctionCall1(int8inc, Int64GetDatum(last)));
}

[[noreturn]] void report_change(Relation table, const char *label) {
    List *subjects = subjects_of(table, label);
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot change the number or the series of a row in table \"%s\"",
                   RelationGetRelationName(table)),
            errdetail("Column \"%s\" holds gapless numbers.",
                      get_attname(RelationGetRelid(table), guarded_column(subjects), false)));
}

// What the BEFORE trigger keeps for a statement.
struct Numbering {
    const Caller *caller;
    List *subjects;
    int number_column;
    List *generators; // for each subject, the ExprState of a generated column, or null
    ExprContext *context;

    void read(TupleTableSlot *slot, LedgerRow *row) const {
        ResetExprContext(context);
        context->ecxt_scantuple = slot;
        fill_row(*caller, BoolGetDatum(true), row, [&](int i) {
            NullableDatum value;
            auto *generator = static_cast<ExprState *>(list_nth(generators, i));
            value.value = generator ? ExecEvalExprSwitchContext(generator, context, &value.isnull)
                                    : slot_getattr(slot, list_nth_node(Var, subjects, i)->varattno,
                                                   &value.isnull);
            return value;
        });
        widen_number(*caller, row);
    }
};

const Numbering &numbering_for(FmgrInfo *info, Relation table, const char *label) {
    if (!info->fn_extra) {
        MemoryContext per_row = MemoryContextSwitchTo(info->fn_mcxt);
        List *subjects = subjects_of(table, label);
        const int number_column = guarded_column(subjects);
        List *generators = NIL;
        for (const ListCell &cell : cells(subjects)) {
            if (!IsA(cell.ptr_value, Var) || castNode(Var, cell.ptr_value)->varattno <= 0)
                report_altered_ledger();
            // Core computes generated columns only after the BEFORE triggers.
            const AttrNumber column = castNode(Var, cell.ptr_value)->varattno;
            auto *expression = TupleDescAttr(table->rd_att, column - 1)->attgenerated
                                   ? reinterpret_cast<Expr *>(build_column_default(table, column))
                                   : nullptr;
            generators = lappend(generators,
                                 expression ? ExecInitExpr(expression_planner(expression), nullptr)
                                            : nullptr);
        }
        info->fn_extra = new (palloc(sizeof(Numbering)))
            Numbering{begin_write(gapless, RelationGetRelid(table), label, subjects), subjects,
                      number_column, generators, CreateStandaloneExprContext()};
        MemoryContextSwitchTo(per_row);
    }
    return *static_cast<Numbering *>(info->fn_extra);
}

HeapTuple before_insert(const Numbering &numbering, const TriggerData &data) {
    LedgerRow row;
    numbering.read(data.tg_trigslot, &row);
    // A number given by hand is judged once the row is in: ON CONFLICT may yet skip it.
    if (!row.nulls[0])
        return data.tg_trigtuple;
    // A row from before the guard may have none, and does not get one by moving.
    if (const Updating &update = update_of(*numbering.caller, true);
        update.deleted && is_row_of(update, *numbering.caller, &row))
        return data.tg_trigtuple;
    int column = numbering.number_column;
    Datum number = from_number(next_number(*numbering.caller, row), numbering.caller->column_type);
    bool is_null = false;
    return heap_modify_tuple_by_cols(data.tg_trigtuple, RelationGetDescr(data.tg_relation), 1,
                                     &column, &number, &is_null);
}

HeapTuple before_update(const Numbering &numbering, const TriggerData &data) {
    const auto row_in_slot = [&](TupleTableSlot *slot) {
        LedgerRow row;
        numbering.read(slot, &row);
        return counter_row(*numbering.caller, &row);
    };
    HeapTuple old_row = row_in_slot(data.tg_trigslot);
    if (!same_rows(old_row, row_in_slot(data.tg_newslot)))
        report_change(data.tg_relation, numbering.caller->guard.label());

    Updating &update = update_of(*numbering.caller, true);
    MemoryContext per_row = MemoryContextSwitchTo(TopTransactionContext);
    HeapTuple previous = update.row;
    update = {heap_copytuple(old_row), GetActiveSnapshot()->curcid, false};
    if (previous)
        heap_freetuple(previous);
    MemoryContextSwitchTo(per_row);
    return data.tg_newtuple;
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_gapless) {
    const TriggerData &data = *trigger_data(fcinfo);
    const char *label = data.tg_trigger->tgargs[0];
    if (!TRIGGER_FIRED_FOR_ROW(data.tg_event) || !TRIGGER_FIRED_BEFORE(data.tg_event) ||
        TRIGGER_FIRED_BY_DELETE(data.tg_event))
        report_change(data.tg_relation, label);

    const bool inserting = TRIGGER_FIRED_BY_INSERT(data.tg_event);
    if (inserting && is_copy(RelationGetRelid(data.tg_relation)))
        return PointerGetDatum(data.tg_trigtuple);
    const Numbering &numbering = numbering_for(fcinfo->flinfo, data.tg_relation, label);
    if (!numbering.caller)
        return PointerGetDatum(inserting ? data.tg_trigtuple : data.tg_newtuple);
    return PointerGetDatum(inserting ? before_insert(numbering, data)
                                     : before_update(numbering, data));
}

SQL_FUNCTION(uuidx_confirm_number) {
    const Caller *caller = calling_guard(fcinfo, gapless);
    if (!caller)
        PG_RETURN_BOOL(false);
    LedgerRow row;
    unpack(fcinfo, *caller, BoolGetDatum(true), &row);
    widen_number(*caller, &row);
    if (Updating &update = update_of(*caller, false);
        update.deleted && is_row_of(update, *caller, &row)) {
        update.deleted = false;
        PG_RETURN_BOOL(false);
    }

    // A subscriber gets its rows in any order, and without those that were deleted.
    const int64 number = row.nulls[0] ? 0 : DatumGetInt64(row.values[0]);
    if (SessionReplicationRole != SESSION_REPLICATION_ROLE_REPLICA &&
        !is_being_restored(caller->relation) && number != next_number(*caller, row))
        ereport(
            ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("value for column \"%s\" of table \"%s\" is not the next number of its series",
                   column_name(caller->guard, caller->relation), get_rel_name(caller->guard.table)),
            errhint("Leave the column out. To load rows that have numbers, drop the guard and "
                    "add it again afterwards."));
    count_up_to(caller->guard, caller->shape, row, number);
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(uuidx_release_number) {
    if (const Caller *caller = calling_guard(fcinfo, gapless)) {
        LedgerRow row;
        unpack(fcinfo, *caller, BoolGetDatum(true), &row);
        widen_number(*caller, &row);
        Updating &update = update_of(*caller, false);
        update.deleted = is_row_of(update, *caller, &row);
    }
    PG_RETURN_BOOL(false);
}
