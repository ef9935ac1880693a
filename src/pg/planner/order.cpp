// Index scans for ORDER BY an id's time. They also serve min() and max() of that time, which the
// planner turns into ORDER BY with LIMIT 1.
//
// Ids that have a time are in its order in their index. The others have a null for a time, and must
// come first or last, but the index may have them anywhere. Where a filter or a constraint rules
// them out, one scan will do. Otherwise they get scans of their own, before or after that of the
// ids with a time. A scan that comes after is never started if a LIMIT is reached first.
#include "pg/planner/pass.hpp"

#ifndef UUIDX_YUGABYTE // its index paths are made differently

#include "pg/compat.hpp"

extern "C" {
#include "access/table.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace uuidx::planner {
namespace {

template <typename T>
T *shallow_copy(const T *node) {
    return static_cast<T *>(memcpy(palloc(sizeof(T)), node, sizeof(T)));
}

// What is known of the rows that a scan of the table returns.
struct KnownOfRows {
    bool all_have_ids, all_have_times;
};

KnownOfRows what_is_known(PlannerInfo *root, const RelOptInfo *rel, const TimeCall &time) {
    Expr *has_id = null_test(time.id(), IS_NOT_NULL);
    Expr *time_is_known = null_test(&time.call->xpr, IS_NOT_NULL);
    const auto is_implied = [rel](Expr *condition) {
        return predicate_implied_by(list_of({condition}), rel->baserestrictinfo, false);
    };

    Relation table = table_open(root->simple_rte_array[rel->relid]->relid, NoLock);
    const bool have_ids =
        compat::is_not_null(rel, table, as_column(time.id())->varattno) || is_implied(has_id);
    table_close(table, NoLock);

    const bool is_checked = list_member(checks_of(root, rel), time_is_known);
    const Timed timed = time.function->timed;
    const bool is_filtered = is_implied(time_is_known) || is_implied(has_time(timed, time.id())) ||
                             (timed == Timed::not_negative &&
                              has_lower_time_bound(rel->baserestrictinfo, as_column(time.id())));
    return {have_ids, is_checked || is_filtered || (timed == Timed::all && have_ids)};
}

// Makes the scans of one index in the order of the time in one of its columns.
struct OrderedScans {
    PlannerInfo *root;
    IndexOptInfo *index;
    int column;
    PathKey *key;

    bool is_backward() const { return compat::is_descending(key) != index->reverse_sort[column]; }

    // The index columns before the id must each be held to one value.
    bool keeps_order(const List *index_clauses) const {
        int fixed = 0;
        for (const ListCell &cell : cells(index_clauses)) {
            const IndexClause *match = lfirst_node(IndexClause, &cell);
            const Expr *clause = linitial_node(RestrictInfo, match->indexquals)->clause;
            if (IsA(clause, ScalarArrayOpExpr) && match->indexcol > 0)
                return false; // before PostgreSQL 17, such a scan has no order
            if (match->indexcol == fixed && is_opclause(clause) &&
                get_op_opfamily_strategy(reinterpret_cast<const OpExpr *>(clause)->opno,
                                         index->opfamily[fixed]) == BTEqualStrategyNumber)
                fixed++;
        }
        return fixed >= column;
    }

    // A scan of the rows that meet the condition, if one is given, as well as the table's filters.
    // Null if the scan would be unordered.
    Path *scan(Expr *condition = nullptr, Selectivity share = 1) const {
        // The planner matches filters with an index only in create_index_paths(). Run that on a
        // stand-in for the table, which has the condition, just this index and no joins.
        RelOptInfo *table = shallow_copy(index->rel);
        IndexOptInfo *only_index = shallow_copy(index);
        only_index->rel = table;
        only_index->amhasgetbitmap = false;
        table->indexlist = list_of({only_index});
        table->pathlist = table->partial_pathlist = table->joininfo = NIL;
        table->has_eclass_joins = table->consider_parallel = false;
        if (condition) {
            RestrictInfo *filter = make_simple_restrictinfo(root, condition);
            filter->norm_selec = share;
            only_index->indrestrictinfo = lcons(filter, list_copy(index->indrestrictinfo));
            table->rows = clamp_row_est(table->rows * share);
        }
        create_index_paths(root, table);

        const IndexPath *found =
            table->pathlist ? linitial_node(IndexPath, table->pathlist) : nullptr;
        List *index_clauses = found ? found->indexclauses : NIL;
        if (!keeps_order(index_clauses))
            return nullptr;
        return &create_index_path(
                    root, condition ? only_index : index, index_clauses, NIL, NIL, list_of({key}),
                    is_backward() ? BackwardScanDirection : ForwardScanDirection,
                    found && found->path.pathtype == T_IndexOnlyScan, nullptr, 1, false)
                    ->path;
    }
};

// Nearly all random UUIDs sort after those with a time, so a descending scan has to pass them
// before it returns its first row.
void charge_for_other_versions(PlannerInfo *root, Path *scan, const TimeCall &time) {
    if (time.function->timed == Timed::version_7 &&
        compat::is_descending(linitial_node(PathKey, scan->pathkeys)))
        scan->startup_cost += (scan->total_cost - scan->startup_cost) *
                              (1 - share_of_version_7(root, as_column(time.id())));
}

// The scan of the ids that have a time, with those of the others before or after it.
Path *scan_in_parts(const OrderedScans &scans, const TimeCall &time, KnownOfRows known) {
    PlannerInfo *root = scans.root;
    RelOptInfo *rel = scans.index->rel;
    const Timed timed = time.function->timed;
    const bool nulls_first = scans.key->pk_nulls_first;
    // Give up in three cases. If nulls come first, the whole table must be read for UUIDs of other
    // versions before any row is returned. The recheck of a locked or updated row (EvalPlanQual)
    // expects one scan of its table. A volatile filter must see each row once.
    if ((nulls_first && timed == Timed::version_7) || root->rowMarks ||
        root->parse->commandType != CMD_SELECT ||
        contain_volatile_functions(as_node(rel->baserestrictinfo)))
        return nullptr;

    // The parts return all the rows between them. It matters little which is charged for which.
    Path *with_time = scans.scan(has_time(timed, time.id()));
    if (!with_time)
        return nullptr;
    charge_for_other_versions(root, with_time, time);

    List *parts = list_of({with_time});
    const auto add_part = [&](Expr *condition) {
        parts =
            list_insert_nth(parts, nulls_first ? 0 : list_length(parts), scans.scan(condition, 0));
    };
    if (timed != Timed::all)
        add_part(as_expr(negate_clause(as_node(has_time(timed, time.id())))));
    if (!known.all_have_ids)
        add_part(null_test(time.id(), IS_NULL));

    // The parts are not partitions. Hide the filters, or the planner would try to prune the parts
    // by them. Put a projection on top, or a partitioned parent would pull the parts into its
    // MergeAppend, which starts them all at once.
    RelOptInfo *unfiltered = shallow_copy(rel);
    unfiltered->baserestrictinfo = NIL;
    Path *all = compat::concatenate(root, unfiltered, parts, with_time->pathkeys);
    return &create_projection_path(root, rel, all, rel->reltarget)->path;
}

void add_ordered_paths(PlannerInfo *root, RelOptInfo *rel, PathKey *key, const TimeCall &time) {
    const Var *id = as_column(time.id());
    const KnownOfRows known = what_is_known(root, rel, time);
    for (const ListCell &cell : cells(rel->indexlist)) {
        IndexOptInfo *index = lfirst_node(IndexOptInfo, &cell);
        const int *columns = index->indexkeys, *end = columns + index->nkeycolumns;
        const auto column = static_cast<int>(std::find(columns, end, id->varattno) - columns);
        if (column == index->nkeycolumns || !index->sortopfamily ||
            index->sortopfamily[column] != family_of(id->vartype) ||
            (index->indpred && !index->predOK))
            continue;

        const OrderedScans scans{root, index, column, key};
        const bool nulls_are_in_place =
            time.function->timed == Timed::all &&
            key->pk_nulls_first == (index->nulls_first[column] != scans.is_backward());
        if (!known.all_have_times && !nulls_are_in_place) {
            if (Path *path = scan_in_parts(scans, time, known))
                add_path(rel, path);
        } else if (Path *path = scans.scan()) {
            charge_for_other_versions(root, path, time);
            add_path(rel, path);
        }
    }
}

} // namespace

void add_paths_in_time_order(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry) {
    if (!root->query_pathkeys || !rel->indexlist || entry->inh || entry->tablesample ||
        rel->lateral_relids || IS_DUMMY_REL(rel))
        return;
    PathKey *key = linitial_node(PathKey, root->query_pathkeys);
    for (const ListCell &cell : cells(compat::sort_expressions(key, rel))) {
        const auto time = TimeCall::in(clause_in(cell));
        if (time && time->has_constant_epoch() && table_of(root, as_column(time->id())) &&
            key->pk_opfamily == family_of(TIMESTAMPTZOID))
            add_ordered_paths(root, rel, key, *time);
    }
}

} // namespace uuidx::planner

#endif
