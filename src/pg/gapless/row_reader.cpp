#include "pg/gapless/row_reader.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/datum.h"
}

namespace uuidx::gapless {
namespace {

// For each subject, the planned expression of a generated column, or null.
const List *generation_expressions(const Guard &guard, Relation leaf) {
    if (!guard.cache) {
        List *expressions = NIL;
        for (const Var *column : items<Var>(guard.subjects)) {
            Expr *expression = nullptr;
            if (TupleDescAttr(RelationGetDescr(leaf), column->varattno - 1)->attgenerated)
                expression = expression_planner(
                    reinterpret_cast<Expr *>(build_column_default(leaf, column->varattno)));
            expressions = lappend(expressions, expression);
        }
        MemoryContext caller = MemoryContextSwitchTo(guard.memory);
        guard.cache = copyObjectImpl(expressions);
        MemoryContextSwitchTo(caller);
    }
    return static_cast<List *>(guard.cache);
}

} // namespace

RowReader::RowReader(const Guard &guard, Relation leaf)
    : subjects_(items<Var>(guard.subjects)), columns_(guard),
      once_is_boolean_(columns_.once && getBaseType(columns_.once->vartype) == BOOLOID) {
    const std::span expressions = items<Expr>(generation_expressions(guard, leaf));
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

NullableDatum RowReader::subject(SlotRow row, size_t position) const {
    NullableDatum datum;
    if (!row.is_stored && generators_ && generators_[position]) {
        context_->ecxt_scantuple = row.slot;
        datum.value = ExecEvalExpr(generators_[position], context_, &datum.isnull);
    } else {
        datum.value = slot_getattr(row.slot, subjects_[position]->varattno, &datum.isnull);
    }
    return datum;
}

std::optional<int64> RowReader::number(SlotRow row) const {
    return to_number(subject(row, 0), columns_.number->vartype);
}

SeriesKeyBuffer RowReader::series(SlotRow row) const {
    SeriesKeyBuffer key;
    for (size_t i = 0; i < columns_.per.size(); i++)
        key[i] = subject(row, i + 1);
    return key;
}

bool RowReader::is_issued(SlotRow row) const {
    if (!columns_.once)
        return true;
    const auto [value, is_null] = subject(row, subjects_.size() - 1);
    return !is_null && (!once_is_boolean_ || DatumGetBool(value));
}

bool RowReader::have_same_series(SlotRow a, SlotRow b) const {
    for (size_t i = 1; i <= columns_.per.size(); i++) {
        const NullableDatum left = subject(a, i), right = subject(b, i);
        const Form_pg_attribute column =
            TupleDescAttr(a.slot->tts_tupleDescriptor, subjects_[i]->varattno - 1);
        if (left.isnull != right.isnull ||
            (!left.isnull &&
             !datum_image_eq(left.value, right.value, column->attbyval, column->attlen)))
            return false;
    }
    return true;
}

} // namespace uuidx::gapless
