// The parts of the planner pass. pass.cpp says how they fit together.
#pragma once

#include "pg/planner/description.hpp"
#include "pg/planner/expressions.hpp"

extern "C" {
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"
}

namespace uuidx::planner {

// Rewrites the query's filters if this is its first table, and the table's policies in any case.
void rewrite_filters(PlannerInfo *root, const RelOptInfo *rel);

// The planner sees that a query implies a partial index's predicate only if both have one form.
void rewrite_index_predicates(PlannerInfo *root, const RelOptInfo *rel);

// Rewrites a list of filters joined by AND. Returns the same list if there was nothing to do.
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

// A "time bound" is a comparison that the pass has made for a filter on an id's time, such as "id
// >= uuid_bound(t, 5)". The estimates must know it again, so the pass marks it in OpExpr.location,
// where PostgreSQL reads any negative number as "unknown". Copies keep the mark, those for
// partitions among them, and equal() ignores it.
//
// The mark is this number. For an equality join, it is this number minus the count of distinct
// times that the ids have.
inline constexpr int bound_mark = -7;

// Whether the clause is a time bound on that column.
bool is_time_bound(Expr *clause, const Var *id);

// Whether a time bound is a lower one.
bool is_lower_time_bound(Expr *bound);

// Whether there is a lower time bound among the clauses. Such a bound lets in no negative number.
bool has_lower_time_bound(const List *clauses, const Var *id);

// estimates.cpp

// If the planner wants a column's statistics in order to estimate a time bound, fills in `variable`
// with statistics that are exact at that bound, and returns true.
bool summarize_for_bound(PlannerInfo *root, const RangeTblEntry *table, VariableStatData *variable);

// For is_v7(id), and for is_steady(time of id, zone), which is true for nearly all ids with a time.
Selectivity estimate_time_test(const SupportRequestSelectivity *request);

// The share of version 7 UUIDs among the rows that the table's bounds on that column let through.
Selectivity share_of_version_7(PlannerInfo *root, const Var *id);

// joins.cpp

// These correct, for the time bounds of equality joins, the rows and the cost of an index scan.
void estimate_join_bounds(PlannerInfo *root, const RelOptInfo *rel);
void adjust_index_costs(const RelOptInfo *rel);

// How many distinct times the table's ids have, once truncated to a unit of that length.
int count_distinct_times(PlannerInfo *root, const TimeCall &time, int64 unit_us);

// proofs.cpp

// Leaves an inheritance child out of the plan if the filters contradict a CHECK constraint of it.
void exclude_by_checks(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry);

// Adds to ON CONFLICT's WHERE clause each index predicate that the clause implies. That changes no
// result: the clause only chooses indexes.
void name_implied_predicates(PlannerInfo *root);

// order.cpp

void add_paths_in_time_order(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry);

} // namespace uuidx::planner
