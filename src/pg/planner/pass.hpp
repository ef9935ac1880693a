// The parts of the planner pass. pass.cpp says how they fit together.
#pragma once

#include "pg/planner/description.hpp"
#include "pg/planner/expressions.hpp"

extern "C" {
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
}

namespace uuidx::planner {

// False while no query that is being planned has a described function. The hooks then do nothing.
bool is_pass_wanted();

// Takes and gives a list of filters joined by AND. It is the same list if there was nothing to do.
List *rewrite_all(PlannerInfo *root, List *filters);

// A filter of the form "left op right", seen from either side.
struct Comparison {
    Expr *filter;
    Oid op;
    Expr *left, *right;
};

// The conditions that are to replace a list of filters joined by AND.
struct Conditions {
    List *list = NIL;

    // Adds a condition unless it would only repeat another.
    void add(void *condition) {
        if (!list_member(list, condition) || contain_volatile_functions(as_node(condition)))
            list = lappend(list, condition);
    }
};

// Each of these returns false, and adds nothing, if the filter is not of its sort. Otherwise it
// adds conditions that are true for just the rows for which the filter is.

// time_filters.cpp: "id >= t", "uuid_v7_time(id)::date = d" and "uuid_v7_time(id) IS NOT NULL".
bool rewrite_time_operator(PlannerInfo *root, const OpExpr *filter, Conditions &conditions);
bool rewrite_time_comparison(PlannerInfo *root, Comparison comparison, Conditions &conditions);
bool rewrite_time_test(PlannerInfo *root, const NullTest *filter, Conditions &conditions);

// "uuid_v7_time(id)::date IN (a, b)" as an OR of comparisons. Null for any other filter.
BoolExpr *spell_out_time_list(PlannerInfo *root, ScalarArrayOpExpr *filter);

// lookups.cpp: "uuidx_mask(id, key) = v" and "uuidx_mask(id, key) = ANY (a)".
bool rewrite_lookup(PlannerInfo *root, Comparison comparison, Conditions &conditions);
bool rewrite_array_lookup(PlannerInfo *root, ScalarArrayOpExpr *filter, Conditions &conditions);

// A call such as uuid_v7_time(id).
struct TimeCall {
    FuncExpr *call;
    const TimeFunction *function;

    static std::optional<TimeCall> in(Expr *expression);
    Expr *id() const { return as_expr(linitial(call->args)); }

    // A snowflake's epoch may also differ from row to row, or turn out to be null.
    bool has_constant_epoch() const {
        return list_length(call->args) == 1 || IsA(lsecond(call->args), Const);
    }
};

// The condition that an id has a time.
Expr *has_time(Timed timed, Expr *id);

// The pass marks each bound that it makes, in the clause's position in the query's text, where any
// negative number means none. Copies keep that, those for partitions among them, and equal()
// ignores it. A bound for an equality join has this number less the count of distinct times.
inline constexpr int bound_mark = -7;

// Whether the pass made this clause, as a bound on that column.
bool is_time_bound(Expr *clause, const Var *id);

// Whether it made a lower bound among these clauses. That of a snowflake is never negative.
bool has_lower_time_bound(const List *clauses, const Var *id);

// estimates.cpp
void hook_estimates();

// For is_v7(id), and for is_steady(time of id, zone), which is true for nearly all ids with a time.
Selectivity estimate_time_test(const SupportRequestSelectivity *request);

// The share of version 7 UUIDs among the rows that the table's bounds on that column let through.
Selectivity share_of_version_7(PlannerInfo *root, const Var *id);

// joins.cpp
void hook_join_estimates();
void adjust_index_costs(const RelOptInfo *rel);

// How many distinct times the table's ids have, once truncated to a unit of that length.
int count_distinct_times(PlannerInfo *root, const TimeCall &time, int64 unit_us);

// proofs.cpp
void hook_proofs();

// order.cpp
void hook_time_order();

} // namespace uuidx::planner
