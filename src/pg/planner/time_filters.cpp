// Filters on an id's time become bounds on the id.
//
// A time operator such as "id >= t" compares at the id's resolution, so bound() of core/id_time.hpp
// gives its bound exactly. Every other filter is first put into one of two forms with such an
// operator, "id > edge" or "id <= edge". The "edge" is the last microsecond before the filter's
// result changes. For "uuid_v7_time(id) >= t" that is just_before(t). For a date or a truncated
// time it is time_edge(), which is exact except near a change of the clocks: see
// time_queries/local_time.cpp.
#include "pg/planner/pass.hpp"

#include "pg/time_queries/local_time.hpp"

extern "C" {
#include "access/transam.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace uuidx::planner {
namespace {

static_assert(static_cast<int>(Side::before) == BTLessStrategyNumber &&
              static_cast<int>(Side::until) == BTLessEqualStrategyNumber &&
              static_cast<int>(Side::since) == BTGreaterEqualStrategyNumber &&
              static_cast<int>(Side::after) == BTGreaterStrategyNumber);

Const *side_constant(Side side) {
    return makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
                     Int32GetDatum(static_cast<int32>(side)), false, true);
}

Const *name_constant(const char *name) {
    return makeConst(NAMEOID, -1, InvalidOid, NAMEDATALEN,
                     DirectFunctionCall1(namein, CStringGetDatum(name)), false, false);
}

// The empty string, which is no unit or time zone, if the text is not known yet.
const char *constant_text(void *expression) {
    const auto *constant = static_cast<Const *>(expression);
    return IsA(constant, Const) && !constant->constisnull
               ? TextDatumGetCString(constant->constvalue)
               : "";
}

// The bound for "id <side> time". It is null, and so lets in nothing, if no id is on that side.
Expr *bound_on(PlannerInfo *root, const TimeFunction &function, Expr *id, Side side, Expr *time,
               List *other_arguments = NIL, int mark = bound_mark) {
    Expr *bound = call(function.bound,
                       list_concat(list_of({time, side_constant(side)}), copy(other_arguments)));
    // ulid_time also takes a uuid, whose index wants a uuid.
    const Oid type = type_of(id);
    OpExpr *comparison =
        compare(operand(id, type),
                is_lower_bound(side) ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber,
                operand(bound, type));
    comparison->location = mark;
    return as_expr(eval_const_expressions(root, as_node(comparison)));
}

// An id's time as a filter reads it: as it is, or as a local time, truncated or not.
struct TimeExpression {
    TimeCall time;
    Oid type;         // of the whole expression
    const char *unit; // what it is truncated to, or null
    const char *zone; // null for the session's time zone

    // Matches [date of] [date_trunc of] [local time of] the time.
    static std::optional<TimeExpression> in(Expr *expression) {
        TimeExpression reading{{}, type_of(expression), nullptr, nullptr};
        const auto unwrap = [&](Oid function, int argument) -> List * {
            const FuncExpr *outer = as_call(expression);
            if (!outer || outer->funcid != function)
                return NIL;
            expression = as_expr(list_nth(outer->args, argument));
            return outer->args;
        };
        const bool is_date = unwrap(F_DATE_TIMESTAMPTZ, 0) || unwrap(F_DATE_TIMESTAMP, 0);
        const List *truncation = unwrap(F_DATE_TRUNC_TEXT_TIMESTAMP, 1);
        truncation = truncation ? truncation : unwrap(F_DATE_TRUNC_TEXT_TIMESTAMPTZ, 1);
        if (!truncation && !is_date)
            truncation = unwrap(F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, 1);
        const List *conversion =
            unwrap(F_TIMESTAMP_TIMESTAMPTZ, 0) ? NIL : unwrap(F_TIMEZONE_TEXT_TIMESTAMPTZ, 1);

        const auto time = TimeCall::in(expression);
        if (!time)
            return std::nullopt;
        reading.time = *time;
        reading.unit = truncation ? constant_text(linitial(truncation)) : is_date ? "day" : nullptr;
        if (conversion || list_length(truncation) == 3)
            reading.zone = constant_text(conversion ? linitial(conversion) : lthird(truncation));

        if (reading.unit && unit_length(reading.unit) < (is_date ? USECS_PER_DAY : 1))
            return std::nullopt;
        if (reading.zone && !named_zone(reading.zone))
            return std::nullopt;
        return reading;
    }

    bool is_plain() const { return type == TIMESTAMPTZOID && !unit; }

    // Whether the value must be converted to a local time. To compare a local time with a
    // timestamptz, PostgreSQL reads the local time in the session's time zone. A date of that same
    // zone then equals date_trunc('day', time), and needs no conversion.
    bool needs_local(const Expr *value) const {
        return type != TIMESTAMPTZOID && type_of(value) == TIMESTAMPTZOID &&
               (type != DATEOID || zone);
    }

    Const *zone_constant() const { return name_constant(zone ? zone : ""); }

    // The edge of the filter "this expression <side> value".
    Expr *edge(Side side, Expr *value) const {
        value = copy(value);
        if (needs_local(value))
            value = call("as_local", list_of({value, side_constant(side)}));
        if (type_of(value) == DATEOID)
            value = call("as_timestamp", list_of({value}));
        if (type_of(value) == TIMESTAMPOID && type == TIMESTAMPTZOID)
            value = call("as_timestamptz", list_of({value}));
        if (!is_plain())
            return call("time_edge",
                        list_of({value, side_constant(side),
                                 name_constant(unit ? unit : "microseconds"), zone_constant()}));
        return side == Side::before || side == Side::since ? call("just_before", list_of({value}))
                                                           : value;
    }
};

// Leave the filter alone if the table has its expression in an index or as its partition key,
// because those serve it as it is written. Also leave a filter on a subquery's column, which comes
// back to the pass when it is pushed down.
bool should_rewrite(PlannerInfo *root, const TimeCall &time, Expr *expression) {
    Var *column = as_column(time.id());
    return table_of(root, column) && !is_key_expression(root, column, expression);
}

// Adds "is_steady(time) OR (the id has a time AND the filter)", which leaves only the rows near a
// change of the clocks to the slow filter. Filters on the same time share one such condition.
void check_near_clock_changes(const TimeExpression &reading, Expr *filter, Conditions &conditions) {
    Expr *is_steady =
        call("is_steady", list_of({copy(reading.time.call), reading.zone_constant()}));
    for (const ListCell &cell : cells(conditions.list)) {
        const List *arms = is_orclause(lfirst(&cell)) ? lfirst_node(BoolExpr, &cell)->args : NIL;
        if (list_length(arms) == 2 && equal(linitial(arms), is_steady) &&
            is_andclause(lsecond(arms))) {
            List *&filters = lsecond_node(BoolExpr, arms)->args;
            filters = lappend(filters, filter);
            return;
        }
    }
    Expr *timed = has_time(reading.time.function->timed, reading.time.id());
    conditions.add(make_orclause(list_of({is_steady, make_andclause(list_of({timed, filter}))})));
}

// Adds "id >= 0", or removes it once a lower bound implies it. That bound may itself be "id >= 0".
void exclude_negative_numbers(Expr *id, Conditions &conditions) {
    Expr *not_negative = has_time(Timed::not_negative, id);
    List *others = list_delete(list_copy(conditions.list), not_negative);
    if (has_lower_time_bound(others, as_column(id)))
        conditions.list = others;
    else
        conditions.add(not_negative);
}

} // namespace

bool has_lower_time_bound(const List *clauses, const Var *id) {
    return any_cell(clauses, [id](const ListCell &cell) {
        return is_time_bound(clause_in(cell), id) && is_lower_time_bound(clause_in(cell));
    });
}

bool is_lower_time_bound(Expr *bound) {
    return get_oprrest(castNode(OpExpr, bound)->opno) == F_SCALARGESEL;
}

bool is_time_bound(Expr *clause, const Var *id) {
    return is_opclause(clause) && castNode(OpExpr, clause)->location <= bound_mark &&
           equal(as_column(as_expr(get_leftop(clause))), id);
}

std::optional<TimeCall> TimeCall::in(Expr *expression) {
    FuncExpr *call = as_call(expression);
    const TimeFunction *function = call ? as_time_function(call->funcid) : nullptr;
    return function && !function->side ? std::optional(TimeCall{call, function}) : std::nullopt;
}

Expr *has_time(Timed timed, Expr *id) {
    switch (timed) {
    case Timed::version_7:
        return call("is_v7", list_of({copy(id)}));
    case Timed::not_negative:
        return as_expr(compare(operand(id, INT8OID), BTGreaterEqualStrategyNumber,
                               as_expr(makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
                                                 Int64GetDatum(0), false, get_typbyval(INT8OID)))));
    default:
        return null_test(id, IS_NOT_NULL);
    }
}

bool rewrite_time_operator(PlannerInfo *root, const OpExpr *filter, Conditions &conditions) {
    if (filter->opno < FirstNormalObjectId)
        return false;
    const TimeFunction *function = as_time_function(get_opcode(filter->opno));
    Expr *id = as_expr(linitial(filter->args)), *time = as_expr(lsecond(filter->args));
    if (!function || !function->side || !can_bound(root, id, time))
        return false;
    if (function->timed != Timed::all)
        conditions.add(has_time(function->timed, id));
    conditions.add(bound_on(root, *function, id, *function->side, copy(time)));
    return true;
}

bool rewrite_time_comparison(PlannerInfo *root, Comparison comparison, Conditions &conditions) {
    const auto reading = TimeExpression::in(comparison.left);
    if (!reading)
        return false;
    const TimeCall &time = reading->time;
    Expr *value = comparison.right;
    List *other_arguments = list_copy_tail(time.call->args, 1);
    const int strategy = get_op_opfamily_strategy(comparison.op, family_of(TIMESTAMPTZOID));
    if (strategy == InvalidStrategy ||
        !can_bound(root, time.id(), as_expr(lcons(value, list_copy(other_arguments)))) ||
        !should_rewrite(root, time, comparison.left))
        return false;

    const bool is_join = contain_var_clause(as_node(value));
    const bool is_equality = strategy == BTEqualStrategyNumber;
    int mark = bound_mark;
    if (is_join && is_equality)
        mark -= count_distinct_times(root, time, reading->unit ? unit_length(reading->unit) : 0);
    const auto add_bound = [&](Side side) {
        conditions.add(bound_on(root, *time.function, time.id(),
                                is_lower_bound(side) ? Side::after : Side::until,
                                reading->edge(side, value), other_arguments, mark));
    };
    if (is_equality) {
        add_bound(Side::since);
        add_bound(Side::until);
    } else {
        add_bound(static_cast<Side>(strategy));
    }

    // A join needs the filter as it is written, to hash on it or to use the other table's index.
    const bool keeps_filter = is_join && (is_equality || is_key_column(root, value));
    const bool needs_check = !reading->is_plain() && !keeps_filter;
    if (keeps_filter)
        conditions.add(comparison.filter);
    if (needs_check)
        check_near_clock_changes(*reading, comparison.filter, conditions);
    if (needs_check && reading->needs_local(value)) {
        Expr *is_exact = call("is_steady", list_of({copy(value), name_constant("")}));
        conditions.add(make_orclause(list_of({is_exact, copy(comparison.filter)})));
    }

    if (time.function->timed == Timed::not_negative)
        exclude_negative_numbers(time.id(), conditions);
    else if (time.function->timed == Timed::version_7 && !needs_check)
        conditions.add(has_time(Timed::version_7, time.id()));
    return true;
}

BoolExpr *spell_out_time_list(PlannerInfo *root, ScalarArrayOpExpr *filter) {
    constexpr int longest_list = 100; // each arm is planned, and may be tested on each row
    Expr *left = as_expr(linitial(filter->args));
    const auto reading = TimeExpression::in(left);
    if (!reading || !filter->useOr || !is_key_column(root, reading->time.id()) ||
        contain_volatile_functions(as_node(filter)) || contain_subplans(as_node(filter)))
        return nullptr;
    const List *values = elements_of(as_expr(lsecond(filter->args)));
    if (!values || list_length(values) > longest_list)
        return nullptr;

    List *arms = NIL;
    for (const ListCell &cell : cells(values))
        arms = lappend(arms, make_opclause(filter->opno, BOOLOID, false, copy(left),
                                           copy(clause_in(cell)), InvalidOid, filter->inputcollid));
    return castNode(BoolExpr, make_orclause(arms));
}

bool rewrite_time_test(PlannerInfo *root, const NullTest *filter, Conditions &conditions) {
    const auto time = TimeCall::in(filter->arg);
    if (!time || filter->nulltesttype != IS_NOT_NULL || !time->has_constant_epoch() ||
        !should_rewrite(root, *time, filter->arg))
        return false;
    conditions.add(has_time(time->function->timed, time->id()));
    return true;
}

} // namespace uuidx::planner
