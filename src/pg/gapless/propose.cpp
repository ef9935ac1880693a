// The guard's trigger function. Before a row is written, it proposes the next number of the row's
// series, and keeps an update from changing a number. confirm.cpp counts the number as given.
#include "pg/gapless/moves.hpp"
#include "pg/gapless/repeats.hpp"
#include "pg/gapless/restart.hpp"
#include "pg/gapless/source.hpp"
#include "pg/guards/calls.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/datum.h"
}

namespace uuidx::gapless {
namespace {

// For each subject, the planned expression of a generated column, or null. PostgreSQL computes
// generated columns only after the BEFORE triggers, so the guard has to do it too.
const List *generation_expressions(const Guard &guard, Relation relation) {
    if (!guard.cache) {
        List *expressions = NIL;
        for (const Var *column : items<Var>(guard.subjects)) {
            Expr *expression = nullptr;
            if (TupleDescAttr(RelationGetDescr(relation), column->varattno - 1)->attgenerated)
                expression = expression_planner(
                    reinterpret_cast<Expr *>(build_column_default(relation, column->varattno)));
            expressions = lappend(expressions, expression);
        }
        MemoryContext caller = MemoryContextSwitchTo(guard.memory);
        guard.cache = copyObjectImpl(expressions);
        MemoryContextSwitchTo(caller);
    }
    return static_cast<List *>(guard.cache);
}

// The guard at work on one leaf, for the length of a statement.
class Numbering {
public:
    Numbering(const Guard &guard, Relation relation);

    HeapTuple before_insert(const TriggerData &data) const;
    HeapTuple before_update(const TriggerData &data) const;
    void after_update(const TriggerData &data) const;

private:
    NullableDatum subject(TupleTableSlot *row, int position) const;
    std::optional<int64> number_of(TupleTableSlot *row) const;
    Series *series_of(TupleTableSlot *row) const;
    bool is_issued(TupleTableSlot *row) const;
    bool is_draft(TupleTableSlot *row) const { return !number_of(row) && !is_issued(row); }
    bool has_same_series(const TriggerData &data) const;

    HeapTuple with_number(Relation relation, HeapTuple row, int64 number) const;
    int64 next_number(Series *series) const;
    [[noreturn]] void report_change() const;
    [[noreturn]] void report_numbered_draft() const;

    const Guard &guard_;
    const Columns columns_;
    const Source source_;
    Counts &counts_;
    ExprState **generators_ = nullptr; // by subject; null if no subject is generated
    ExprContext *context_ = nullptr;
};

Numbering::Numbering(const Guard &guard, Relation relation)
    : guard_(guard), columns_(guard), source_(source_of_rows(guard)), counts_(Counts::of(guard)) {
    const std::span expressions = items<Expr>(generation_expressions(guard, relation));
    for (size_t i = 0; i < expressions.size(); i++) {
        if (!expressions[i])
            continue;
        if (!generators_) {
            generators_ = static_cast<ExprState **>(palloc0(sizeof(void *) * expressions.size()));
            context_ = CreateStandaloneExprContext();
        }
        generators_[i] = ExecInitExpr(expressions[i], nullptr);
    }
}

// A computed value is in the caller's memory context, which lasts for the row.
NullableDatum Numbering::subject(TupleTableSlot *row, int position) const {
    NullableDatum datum;
    if (generators_ && generators_[position]) {
        context_->ecxt_scantuple = row;
        datum.value = ExecEvalExpr(generators_[position], context_, &datum.isnull);
    } else {
        const AttrNumber column = items<Var>(guard_.subjects)[position]->varattno;
        datum.value = slot_getattr(row, column, &datum.isnull);
    }
    return datum;
}

std::optional<int64> Numbering::number_of(TupleTableSlot *row) const {
    const auto [value, is_null] = subject(row, 0);
    return is_null ? std::nullopt : std::optional(to_number(value, columns_.number->vartype));
}

Series *Numbering::series_of(TupleTableSlot *row) const {
    SeriesKeyBuffer key;
    for (int i = 0; i < int(columns_.per.size()); i++)
        key[i] = subject(row, i + 1);
    return counts_.series.find_or_add(key.data());
}

bool Numbering::is_issued(TupleTableSlot *row) const {
    if (!columns_.once)
        return true;
    const auto [value, is_null] = subject(row, list_length(guard_.subjects) - 1);
    return !is_null && (getBaseType(columns_.once->vartype) != BOOLOID || DatumGetBool(value));
}

// Bit by bit, as the defining trigger's WHEN clause compares.
bool Numbering::has_same_series(const TriggerData &data) const {
    const std::span per = counts_.series.type.columns();
    for (int i = 0; i < int(per.size()); i++) {
        const NullableDatum before = subject(data.tg_trigslot, i + 1);
        const NullableDatum after = subject(data.tg_newslot, i + 1);
        if (before.isnull != after.isnull ||
            (!before.isnull && !datum_image_eq(before.value, after.value, per[i].type->typbyval,
                                               per[i].type->typlen)))
            return false;
    }
    return true;
}

HeapTuple Numbering::with_number(Relation relation, HeapTuple row, int64 number) const {
    int column = columns_.number->varattno;
    Datum value = from_number(number, columns_.number->vartype);
    bool is_null = false;
    return heap_modify_tuple_by_cols(row, RelationGetDescr(relation), 1, &column, &value, &is_null);
}

int64 Numbering::next_number(Series *series) const {
    const int64 last = counts_.lock(series, Purpose::give_number);
    return DatumGetInt64(DirectFunctionCall1(int8inc, Int64GetDatum(last)));
}

void Numbering::report_change() const {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot change the number or the series of a row in table \"%s\"",
                   get_rel_name(guard_.relation)),
            errdetail("Column \"%s\" holds gapless numbers.", guards::subject_name(guard_)));
}

void Numbering::report_numbered_draft() const {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot give a number to a draft in table \"%s\"", get_rel_name(guard_.table)),
            errdetail("Column \"%s\" gets its number once column \"%s\" is set.",
                      guards::subject_name(guard_),
                      get_attname(guard_.relation, columns_.once->varattno, false)));
}

HeapTuple Numbering::before_insert(const TriggerData &data) const {
    const std::optional<int64> number = number_of(data.tg_trigslot);
    // Either a draft, or a row with a number of its own. Such a number is judged once the row is
    // in, because ON CONFLICT may yet skip the row.
    if (keeps_rows_as_they_are(source_) || number.has_value() == is_issued(data.tg_trigslot))
        return data.tg_trigtuple;

    Series *series = series_of(data.tg_trigslot);
    if (counts_.moves && Move::in_trigger(counts_).is_under_way({series, number}))
        return data.tg_trigtuple;
    if (!number)
        return with_number(data.tg_relation, data.tg_trigtuple, next_number(series));

    // A row that was issued and then withdrawn may come back with its number.
    if (!may_skip_numbers(source_) && *number > counts_.lock(series, Purpose::read_count))
        report_numbered_draft();
    return data.tg_trigtuple;
}

HeapTuple Numbering::before_update(const TriggerData &data) const {
    const std::optional<int64> number = number_of(data.tg_newslot);
    if (is_draft(data.tg_trigslot)) {
        if (keeps_rows_as_they_are(source_) || number.has_value() == is_issued(data.tg_newslot))
            return data.tg_newtuple;
        if (number)
            report_numbered_draft();
        return with_number(data.tg_relation, data.tg_newtuple,
                           next_number(series_of(data.tg_newslot)));
    }

    // Frameworks write back the NULL that they inserted, so NULL stands for the row's own number.
    const std::optional<int64> old_number = number_of(data.tg_trigslot);
    if ((number && number != old_number) || !has_same_series(data))
        report_change();
    if (guard_.relation != guard_.table)
        Move::in_trigger(counts_).begin({series_of(data.tg_trigslot), old_number});
    return number == old_number ? data.tg_newtuple
                                : with_number(data.tg_relation, data.tg_newtuple, *old_number);
}

// A user's trigger whose name leaves no room for a later one can still fire after ours.
void Numbering::after_update(const TriggerData &data) const {
    if (!is_draft(data.tg_trigslot) &&
        (number_of(data.tg_trigslot) != number_of(data.tg_newslot) || !has_same_series(data)))
        report_change();
}

// Null while a restore has yet to complete the guard.
const Numbering *numbering_for(FunctionCallInfo fcinfo, Relation relation) {
    FmgrInfo *info = fcinfo->flinfo;
    if (!info->fn_extra)
        if (const Guard *guard = guards::triggering_guard(fcinfo)) {
            MemoryContext per_row = MemoryContextSwitchTo(info->fn_mcxt);
            info->fn_extra = new (palloc(sizeof(Numbering))) Numbering(*guard, relation);
            MemoryContextSwitchTo(per_row);
        }
    return static_cast<Numbering *>(info->fn_extra);
}

} // namespace
} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

SQL_FUNCTION(uuidx_gapless) {
    const TriggerData &data = *guards::trigger_data(fcinfo);
    const TriggerEvent event = data.tg_event;
    if (!TRIGGER_FIRED_FOR_ROW(event)) {
        if (const Guard *guard = guards::triggering_guard(fcinfo))
            if (TRIGGER_FIRED_BY_TRUNCATE(event) && TRIGGER_FIRED_AFTER(event))
                restart_series_if_asked(*guard);
        return PointerGetDatum(nullptr);
    }

    const bool updating = TRIGGER_FIRED_BY_UPDATE(event);
    const Numbering *numbering = numbering_for(fcinfo, data.tg_relation);
    if (!numbering || TRIGGER_FIRED_BY_DELETE(event))
        return PointerGetDatum(updating ? data.tg_newtuple : data.tg_trigtuple);
    if (TRIGGER_FIRED_BEFORE(event))
        return PointerGetDatum(updating ? numbering->before_update(data)
                                        : numbering->before_insert(data));

    if (updating)
        numbering->after_update(data);
    check_returned_numbers();
    return PointerGetDatum(nullptr);
}
