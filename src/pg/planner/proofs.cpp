// Proofs about the time conditions that a table's definition holds.
//
// The planner reads CHECK constraints and the predicates of ON CONFLICT's indexes as they were
// written. It cannot see that "id >= February" implies "id >= January", nor what a filter that the
// pass has rewritten says about either. So we make these proofs with both sides rewritten.
#include "pg/planner/pass.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
}

namespace uuidx::planner {
namespace {

// Whether the filters, which are rewritten already, imply the conditions, which are not.
bool implies(PlannerInfo *root, List *filters, List *conditions) {
    List *rewritten = rewrite_all(root, conditions);
    return !contain_mutable_functions(as_node(rewritten)) &&
           predicate_implied_by(rewritten, filters, false);
}

// Partitions are pruned by their bounds instead.
bool is_inheritance_child(const RelOptInfo *rel, const RangeTblEntry *entry) {
    return rel->reloptkind == RELOPT_OTHER_MEMBER_REL && entry->rtekind == RTE_RELATION &&
           !entry->inh && !get_rel_relispartition(entry->relid);
}

// A CHECK also lets in a row for which it is null, so the filters must make it false.
bool contradicts_a_check(PlannerInfo *root, const RelOptInfo *rel) {
    return any_cell(checks_of(root, rel), [=](const ListCell &check) {
        Expr *opposite = as_expr(negate_clause(as_node(lfirst(&check))));
        return implies(root, rel->baserestrictinfo, make_ands_implicit(opposite));
    });
}

} // namespace

void exclude_by_checks(PlannerInfo *root, RelOptInfo *rel, const RangeTblEntry *entry) {
    if (constraint_exclusion != CONSTRAINT_EXCLUSION_OFF && is_inheritance_child(rel, entry) &&
        contradicts_a_check(root, rel))
        mark_dummy_rel(rel);
}

void name_implied_predicates(PlannerInfo *root) {
    OnConflictExpr *conflict = root->parse->onConflict;
    if (!conflict || !conflict->arbiterWhere)
        return;
    List *written = castNode(List, conflict->arbiterWhere);
    List *filters = rewrite_all(root, written);
    const int target = root->parse->resultRelation;
    Relation table = table_open(root->simple_rte_array[target]->relid, NoLock);
    for (const ListCell &cell : cells(RelationGetIndexList(table))) {
        Relation index = index_open(lfirst_oid(&cell), AccessShareLock);
        List *predicate = RelationGetIndexPredicate(index);
        ChangeVarNodes(as_node(predicate), 1, target, 0);
        if (predicate && implies(root, filters, predicate))
            written = list_concat_copy(written, predicate);
        index_close(index, NoLock);
    }
    table_close(table, NoLock);
    conflict->arbiterWhere = as_node(written);
}

} // namespace uuidx::planner
