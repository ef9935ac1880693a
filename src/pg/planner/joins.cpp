// Estimates for an equality join on an id's time, such as "uuid_v7_time(id)::date = d.day".
//
// The pass keeps such a filter, and adds a lower and an upper bound on the id. The planner would
// guess that each bound lets in a third of the rows, and that the filter's expression has 200
// distinct values. We count those values from the id's statistics, and give the bounds the
// selectivity that corrects both guesses.
#include "pg/planner/pass.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_statistic.h"
#include "utils/index_selfuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
}

namespace uuidx::planner {
namespace {

// The count in the mark of a time bound. Zero unless the clause is a bound for an equality join.
int distinct_times_of(Expr *clause) {
    return is_opclause(clause) ? std::max(bound_mark - castNode(OpExpr, clause)->location, 0) : 0;
}

// Counts the distinct times, in steps of `step` microseconds. A bin of the histogram has one for
// each of its rows, or for each step that it spans, whichever is fewer. Zero if no bin has a time
// at both ends.
double count_in_histogram(const TimeCall &time, HeapTuple statistics, double rows, int64 step) {
    AttStatsSlot ids;
    get_attstatsslot(&ids, statistics, STATISTIC_KIND_HISTOGRAM, InvalidOid, ATTSTATSSLOT_VALUES);
    FmgrInfo function;
    fmgr_info(time.call->funcid, &function);
    LOCAL_FCINFO(invocation, 2);
    InitFunctionCallInfoData(*invocation, &function, list_length(time.call->args), InvalidOid,
                             nullptr, nullptr);
    if (invocation->nargs == 2)
        invocation->args[1] = {lsecond_node(Const, time.call->args)->constvalue, false};

    double count = 0;
    std::optional<TimestampTz> previous;
    for (const Datum id : std::span(ids.values, ids.nvalues)) {
        invocation->args[0] = {id, false};
        invocation->isnull = false;
        const TimestampTz current = DatumGetTimestampTz(FunctionCallInvoke(invocation));
        if (previous && !invocation->isnull)
            count += std::min(rows / (ids.nvalues - 1),
                              static_cast<double>(current - *previous) / static_cast<double>(step));
        previous = invocation->isnull ? std::nullopt : std::optional(current);
    }
    free_attstatsslot(&ids);
    return count;
}

// The other side of the filter, inside the calls that turn it into a bound.
Expr *value_of(Expr *bound) {
    const Oid ours = get_namespace_oid("uuidx_internal", false);
    Expr *value = as_expr(get_rightop(bound));
    while (as_call(value) && get_func_namespace(as_call(value)->funcid) == ours)
        value = as_expr(linitial(as_call(value)->args));
    return value;
}

double distinct_values(PlannerInfo *root, Expr *expression) {
    VariableStatData variable;
    examine_variable(root, as_node(expression), 0, &variable);
    bool is_default;
    const double count = get_variable_numdistinct(&variable, &is_default);
    ReleaseVariableStats(variable);
    return count;
}

// The planner gives "a = b" the selectivity 1 / max(distinct values of a, of b). Returns the factor
// that puts our count of distinct times in place of its default.
Selectivity correction(PlannerInfo *root, const RelOptInfo *rel, const RestrictInfo *bound) {
    const double ours = distinct_times_of(bound->clause);
    // If both sides are times of ids, each has bounds. Correct only once, on the side with more
    // distinct times.
    for (const ListCell &cell : cells(rel->joininfo)) {
        const RestrictInfo *other = lfirst_node(RestrictInfo, &cell);
        const double theirs = distinct_times_of(other->clause);
        if (theirs > 0 && bms_equal(other->left_relids, bound->right_relids) &&
            (theirs > ours || (theirs == ours && bms_compare(other->left_relids, rel->relids) < 0)))
            return 1;
    }
    const double values = distinct_values(root, value_of(bound->clause));
    return std::min(std::max<double>(values, DEFAULT_NUM_DISTINCT) / std::max(values, ours), 1.0);
}

// In a semi-join or anti-join, a selectivity is the share of the outer rows that have any match.
bool is_in_semi_join(const PlannerInfo *root, const RestrictInfo *bound) {
    return any_cell(root->join_info_list, [bound](const ListCell &cell) {
        const SpecialJoinInfo *join = lfirst_node(SpecialJoinInfo, &cell);
        return (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI) &&
               bms_overlap(bound->clause_relids, join->syn_righthand) &&
               !bms_is_subset(bound->clause_relids, join->syn_righthand);
    });
}

// Charges a scan between the two bounds for one distinct time, not for a ninth of the index.
void cost_btree_scan(PlannerInfo *root, IndexPath *path, double loops, Cost *startup, Cost *total,
                     Selectivity *share, double *correlation, double *pages) {
    btcostestimate(root, path, loops, startup, total, share, correlation, pages);
    for (const ListCell &cell : cells(path->indexclauses)) {
        const int times = distinct_times_of(lfirst_node(IndexClause, &cell)->rinfo->clause);
        if (times == 0)
            continue;
        const double factor = std::min(1 / (times * DEFAULT_INEQ_SEL * DEFAULT_INEQ_SEL), 1.0);
        *share *= factor;
        *total = *startup + (*total - *startup) * factor;
        *pages = std::max(*pages * factor, 1.0);
        return;
    }
}

} // namespace

int count_distinct_times(PlannerInfo *root, const TimeCall &time, int64 unit_us) {
    constexpr double most = 1e9;
    const Var *id = as_column(time.id());
    const RangeTblEntry *entry = table_of(root, id);
    Relation table = table_open(entry->relid, NoLock);
    const double rows = table->rd_rel->reltuples > 0 ? table->rd_rel->reltuples : most;
    table_close(table, NoLock);

    double count = 0;
    if (HeapTuple statistics =
            SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(entry->relid),
                            Int16GetDatum(id->varattno), BoolGetDatum(entry->inh))) {
        if (time.has_constant_epoch())
            count = count_in_histogram(time, statistics, rows,
                                       std::max(unit_us, time.function->resolution_us));
        ReleaseSysCache(statistics);
    }
    if (count <= 0)
        count = unit_us ? DEFAULT_NUM_DISTINCT : rows;
    return static_cast<int>(std::clamp(count, 1.0, most));
}

void adjust_index_costs(const RelOptInfo *rel) {
    for (const ListCell &cell : cells(rel->indexlist)) {
        auto &estimator = lfirst_node(IndexOptInfo, &cell)->amcostestimate;
        using Estimator = std::remove_reference_t<decltype(estimator)>; // untyped before 16
        if (estimator == reinterpret_cast<Estimator>(btcostestimate))
            estimator = reinterpret_cast<Estimator>(cost_btree_scan);
    }
}

// The operator's own estimator gives a constant, so store the selectivity in the bound's
// RestrictInfo.
void estimate_join_bounds(PlannerInfo *root, const RelOptInfo *rel) {
    for (const ListCell &cell : cells(rel->joininfo)) {
        RestrictInfo *bound = lfirst_node(RestrictInfo, &cell);
        if (!distinct_times_of(bound->clause) || !bms_overlap(rel->relids, bound->left_relids))
            continue;
        bound->norm_selec = is_lower_time_bound(bound->clause) ? correction(root, rel, bound) : 1;
        bound->outer_selec = is_in_semi_join(root, bound) ? 1 : bound->norm_selec;
    }
}

} // namespace uuidx::planner
