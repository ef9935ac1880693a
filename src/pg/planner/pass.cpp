// The planner pass: it turns a filter on a function of an id into conditions on the id itself,
// which indexes and partition pruning understand. For example,
//
//     uuid_v7_time(id) > t      becomes   is_v7(id) AND id >= uuid_bound(t, 5)
//     uuidx_mask(id, key) = v   becomes   id = <the inverse of uuidx_mask>(v, key)
//
// description.hpp says what the pass needs to know about a function; a function that is listed
// there is a "described function". This file walks a query's filters. The other files:
//
//     hooks.cpp          has the planner call all the others
//     time_filters.cpp   makes the conditions for a filter on an id's time
//     lookups.cpp        makes those for a filter on a public id
//     estimates.cpp      tells the planner how many rows the conditions let through
//     joins.cpp          does the same for joins
//     order.cpp          lets the id's index serve ORDER BY the id's time
//     proofs.cpp         compares the conditions with CHECK constraints and ON CONFLICT's indexes
//
// The conditions are true for the same rows as the filter, but may be null where it is false, or
// false where it is null. So the pass touches only filters that are joined by AND and OR at the top
// of a WHERE or ON clause, a policy or an index's predicate, where false and null both reject a
// row. A NOT is no obstacle: the planner has by then turned NOT (id < t) into id >= t.
#include "pg/planner/pass.hpp"

extern "C" {
#include "utils/lsyscache.h"
}

namespace uuidx::planner {
namespace {

bool rewrite_comparison(PlannerInfo *root, OpExpr *filter, Conditions &conditions) {
    if (list_length(filter->args) != 2)
        return false;
    if (rewrite_time_operator(root, filter, conditions))
        return true;

    const auto rewrite_side = [&](Comparison comparison) {
        return rewrite_time_comparison(root, comparison, conditions) ||
               rewrite_lookup(root, comparison, conditions);
    };
    Expr *left = as_expr(linitial(filter->args)), *right = as_expr(lsecond(filter->args));
    // In a join, both sides may be functions of ids, and either table may be the one to look up.
    const bool by_left = as_call(left) && rewrite_side({&filter->xpr, filter->opno, left, right});
    const bool by_right =
        as_call(right) && rewrite_side({&filter->xpr, get_commutator(filter->opno), right, left});
    return by_left || by_right;
}

// Whether one of these conditions compares a column that an index has.
bool may_use_index(PlannerInfo *root, const List *conditions) {
    return any_cell(conditions, [root](const ListCell &cell) {
        Expr *clause = clause_in(cell);
        if (IsA(clause, ScalarArrayOpExpr))
            return is_key_column(root,
                                 as_expr(linitial(castNode(ScalarArrayOpExpr, clause)->args)));
        return is_opclause(clause) && is_key_column(root, as_expr(get_leftop(clause)));
    });
}

bool has_array_filter(const List *filters) {
    return any_cell(filters,
                    [](const ListCell &cell) { return IsA(lfirst(&cell), ScalarArrayOpExpr); });
}

bool rewrite_or(PlannerInfo *root, const BoolExpr *filter, Conditions &conditions) {
    check_stack_depth();
    List *arms = NIL;
    bool changed = false;
    for (const ListCell &cell : cells(filter->args)) {
        List *before = make_ands_implicit(clause_in(cell));
        arms = lappend(arms, rewrite_all(root, before));
        changed |= llast(arms) != before;
    }
    if (!changed)
        return false;

    // If one arm can use no index, all arms are tested on each row. A filter "f(id) IN (constants)"
    // is then best left as it is: the planner can hash the constants, but not the result of an
    // inverse.
    const bool reads_all_rows = any_cell(arms, [root](const ListCell &arm) {
        return !may_use_index(root, lfirst_node(List, &arm));
    });
    for (int i = 0; i < list_length(arms); i++) {
        List *rewritten = list_nth_node(List, arms, i);
        lfirst(list_nth_cell(arms, i)) = reads_all_rows && has_array_filter(rewritten)
                                             ? list_nth(filter->args, i)
                                             : make_ands_explicit(rewritten);
    }

    // This drops the arms that can't be true, and moves an is_v7() that all arms have out of the
    // OR. What is left can then be answered by the index alone.
    Node *simplified = eval_const_expressions(root, as_node(make_orclause(arms)));
    for (const ListCell &cell :
         cells(make_ands_implicit(canonicalize_qual(as_expr(simplified), false))))
        conditions.add(lfirst(&cell));
    return true;
}

bool rewrite_one(PlannerInfo *root, Expr *filter, Conditions &conditions) {
    switch (nodeTag(filter)) {
    case T_OpExpr:
        return rewrite_comparison(root, castNode(OpExpr, filter), conditions);
    case T_ScalarArrayOpExpr:
        if (const BoolExpr *arms = spell_out_time_list(root, castNode(ScalarArrayOpExpr, filter)))
            return rewrite_or(root, arms, conditions);
        return rewrite_array_lookup(root, castNode(ScalarArrayOpExpr, filter), conditions);
    case T_NullTest:
        return rewrite_time_test(root, castNode(NullTest, filter), conditions);
    default:
        return is_orclause(filter) && rewrite_or(root, castNode(BoolExpr, filter), conditions);
    }
}

void rewrite_in_place(PlannerInfo *root, Node *&filters) {
    filters = as_node(rewrite_all(root, castNode(List, filters)));
}

void rewrite_join_tree(PlannerInfo *root, Node *tree) {
    check_stack_depth();
    if (IsA(tree, FromExpr)) {
        FromExpr *from = castNode(FromExpr, tree);
        for (const ListCell &cell : cells(from->fromlist))
            rewrite_join_tree(root, as_node(lfirst(&cell)));
        rewrite_in_place(root, from->quals);
    } else if (IsA(tree, JoinExpr)) {
        JoinExpr *join = castNode(JoinExpr, tree);
        rewrite_join_tree(root, join->larg);
        rewrite_join_tree(root, join->rarg);
        // A full join reads both sides whole, and accepts only some forms of condition.
        if (join->jointype != JOIN_FULL)
            rewrite_in_place(root, join->quals);
    }
}

bool is_first_table(const PlannerInfo *root, const RelOptInfo *rel) {
    const std::span rels(root->simple_rel_array, root->simple_rel_array_size);
    return std::none_of(rels.begin(), rels.end(), [rel](const RelOptInfo *other) {
        return other && other != rel && other->rtekind == RTE_RELATION;
    });
}

// A filter on a column of a UNION ALL may be another expression in each branch. The planner is
// about to translate the filters for this branch and simplify them. Wrapping each in for_branch()
// makes the planner hand the translation to that function's support function, in hooks.cpp.
void wrap_union_filters(PlannerInfo *root, const RelOptInfo *branch) {
    const AppendRelInfo *link = root->append_rel_array[branch->relid];
    const RelOptInfo *parent = root->simple_rel_array[link->parent_relid];
    if (parent->rtekind != RTE_SUBQUERY || !parent->baserestrictinfo)
        return;
    const bool in_columns = has_described_function(link->translated_vars);
    for (ListCell &cell : cells(parent->baserestrictinfo)) {
        Expr *filter = clause_in(cell);
        if (is_funcclause(filter) || !(in_columns || has_described_function(filter)))
            continue;
        RestrictInfo *wrapped = copy(lfirst_node(RestrictInfo, &cell));
        wrapped->clause = call("for_branch", list_of({filter}));
        wrapped->orclause = nullptr;
        lfirst(&cell) = wrapped;
    }
}

} // namespace

List *rewrite_all(PlannerInfo *root, List *filters) {
    Conditions conditions;
    bool changed = false;
    for (const ListCell &cell : cells(filters)) {
        if (rewrite_one(root, clause_in(cell), conditions))
            changed = true;
        else
            conditions.list = lappend(conditions.list, clause_in(cell));
    }
    return changed ? conditions.list : filters;
}

void rewrite_filters(PlannerInfo *root, const RelOptInfo *rel) {
    if (rel->reloptkind != RELOPT_BASEREL)
        wrap_union_filters(root, rel);
    else if (is_first_table(root, rel))
        rewrite_join_tree(root, as_node(root->parse->jointree));

    for (ListCell &policy : cells(root->simple_rte_array[rel->relid]->securityQuals))
        lfirst(&policy) = rewrite_all(root, lfirst_node(List, &policy));
}

void rewrite_index_predicates(PlannerInfo *root, const RelOptInfo *rel) {
    for (const ListCell &cell : cells(rel->indexlist))
        if (List *&predicate = lfirst_node(IndexOptInfo, &cell)->indpred)
            predicate = rewrite_all(root, predicate);
}

} // namespace uuidx::planner
