// How the planner comes to call the pass (pass.cpp): by support functions, which set hooks.
//
// PostgreSQL has no hook for rewriting filters, and uuidx is not preloaded. So the pass leans on
// the order of the planner's work, which is not documented. test_planner_pass.py pins it:
//
// 1. The planner merges views into the query, and simplifies its expressions. That calls the
//    support function of each described function, which loads the library and sets the hooks.
// 2. It reads the definition of each table, and calls a hook. The pass runs at the first such call.
// 3. It hands the filters out to the tables, prunes partitions, estimates and makes paths.
#include "pg/planner/pass.hpp"

#include <utility>

#include "pg/compat.hpp"

extern "C" {
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/lsyscache.h"
}

namespace uuidx::planner {
namespace {

// How many memory contexts hold a query with a described function that is being planned. There can
// be several, because the planner may start on one query while it is busy with another.
int busy_contexts;
MemoryContext latest_context;

// While this is false, the hooks do next to nothing.
bool is_pass_wanted() {
    return busy_contexts > 0;
}

void want_pass_until_reset(MemoryContext context) {
    if (!context || context == latest_context)
        return;
    auto *on_reset = static_cast<MemoryContextCallback *>(
        MemoryContextAllocZero(context, sizeof(MemoryContextCallback)));
    on_reset->func = [](void *) {
        busy_contexts--;
        latest_context = nullptr;
    };
    MemoryContextRegisterResetCallback(context, on_reset);
    busy_contexts++;
    latest_context = context;
}

void on_new_table(PlannerInfo *root, RelOptInfo *rel) {
    // CLUSTER and CREATE INDEX also ask the planner about a table, with no query around it.
    if (!root->parse->jointree)
        return;
    if (is_pass_wanted()) {
        rewrite_filters(root, rel);
        adjust_index_costs(rel);
    }
    rewrite_index_predicates(root, rel);
}

get_relation_stats_hook_type next_statistics_hook;
set_rel_pathlist_hook_type next_table_paths_hook;
create_upper_paths_hook_type next_upper_paths_hook;

bool on_statistics(PlannerInfo *root, RangeTblEntry *table, AttrNumber column,
                   VariableStatData *variable) {
    return (is_pass_wanted() && summarize_for_bound(root, table, variable)) ||
           (next_statistics_hook && next_statistics_hook(root, table, column, variable));
}

void on_table_paths(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry) {
    if (is_pass_wanted()) {
        exclude_by_checks(root, rel, entry);
#ifndef UUIDX_YUGABYTE
        add_paths_in_time_order(root, rel, entry);
#endif
        estimate_join_bounds(root, rel);
    }
    if (next_table_paths_hook)
        next_table_paths_hook(root, rel, index, entry);
}

void on_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                    RelOptInfo *output, void *extra) {
    if (is_pass_wanted() && stage == UPPERREL_FINAL)
        name_implied_predicates(root);
    if (next_upper_paths_hook)
        next_upper_paths_hook(root, stage, input, output, extra);
}

// The hooks are set here, and not when the library is loaded, so that a session which uses no
// described function does without them.
Datum note_described_function(FunctionCallInfo fcinfo) {
    const auto *request = reinterpret_cast<SupportRequestSimplify *>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestSimplify) && request->root)
        want_pass_until_reset(request->root->planner_cxt);
    static bool hooks_are_set;
    if (!std::exchange(hooks_are_set, true)) {
        compat::hook_new_tables(on_new_table);
        next_statistics_hook = std::exchange(get_relation_stats_hook, on_statistics);
        next_table_paths_hook = std::exchange(set_rel_pathlist_hook, on_table_paths);
        next_upper_paths_hook = std::exchange(create_upper_paths_hook, on_upper_paths);
    }
    return Datum{0}; // tells the planner that the support function has no answer
}

} // namespace
} // namespace uuidx::planner

using namespace uuidx::planner;

// This is uuidx_internal.planner_support. src/sql/time_queries.sql says why it has another name.
SQL_FUNCTION(uuidx_time_guard_support) {
    auto *request = reinterpret_cast<SupportRequestSelectivity *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSelectivity))
        return note_described_function(fcinfo);
    request->selectivity = estimate_time_test(request);
    PG_RETURN_POINTER(request);
}

// The pass misses the join conditions of a query whose only tables are within a UNION ALL. A time
// operator there can still give its bound to an index, through this function.
SQL_FUNCTION(uuidx_time_operator_support) {
    auto *request = reinterpret_cast<SupportRequestIndexCondition *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestIndexCondition))
        return note_described_function(fcinfo);
    Conditions conditions;
    if (request->indexarg != 0 || !is_opclause(request->node) ||
        !rewrite_time_operator(request->root, castNode(OpExpr, request->node), conditions))
        return Datum{0};
    const Expr *bound = as_expr(llast(conditions.list));
    if (!is_opclause(bound) ||
        !op_in_opfamily(llast_node(OpExpr, conditions.list)->opno, request->opfamily))
        return Datum{0};
    request->lossy = true;
    PG_RETURN_POINTER(list_of({llast(conditions.list)}));
}

SQL_FUNCTION(uuidx_for_branch) {
    return PG_GETARG_DATUM(0);
}

SQL_FUNCTION(uuidx_for_branch_support) {
    const auto *request = reinterpret_cast<SupportRequestSimplify *>(PG_GETARG_POINTER(0));
    // If a user wrote the call, the planner has yet to read the tables, which the pass needs.
    if (!IsA(request, SupportRequestSimplify) || !request->root || !request->root->simple_rte_array)
        return Datum{0};
    List *filters = make_ands_implicit(as_expr(linitial(request->fcall->args)));
    PG_RETURN_POINTER(make_ands_explicit(rewrite_all(request->root, filters)));
}
