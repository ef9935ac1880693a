// What differs between the planners of PostgreSQL's versions.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "access/stratnum.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "utils/rel.h"
}

namespace uuidx::planner {

// Has `handler` called for each table of a query, when the planner has read the table's indexes.
template <void handler(PlannerInfo *, RelOptInfo *)>
void hook_new_tables() {
#if PG_VERSION_NUM >= 190000
    static build_simple_rel_hook_type next;
    next = build_simple_rel_hook;
    build_simple_rel_hook = [](PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry) {
        if (next)
            next(root, rel, entry);
        if (entry->rtekind == RTE_RELATION)
            handler(root, rel);
    };
#else
    static get_relation_info_hook_type next;
    next = get_relation_info_hook;
    get_relation_info_hook = [](PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel) {
        if (next)
            next(root, table, is_parent, rel);
        handler(root, rel);
    };
#endif
}

inline bool walk_children(Node *node, bool (*walker)(Node *, void *)) {
#if PG_VERSION_NUM >= 160000
    return expression_tree_walker_impl(node, walker, nullptr);
#else
    const auto untyped = reinterpret_cast<void (*)()>(walker);
    return expression_tree_walker(node, reinterpret_cast<bool (*)()>(untyped), nullptr);
#endif
}

#ifndef UUIDX_YUGABYTE

inline bool is_descending(const PathKey *key) {
#if PG_VERSION_NUM >= 180000
    return key->pk_cmptype == COMPARE_GT;
#else
    return key->pk_strategy == BTGreaterStrategyNumber;
#endif
}

// The expressions of this table alone by which a sort key can be computed.
inline List *sort_expressions(const PathKey *key, const RelOptInfo *rel) {
    List *expressions = NIL;
    const auto consider = [&](const EquivalenceMember *member) {
        if (bms_equal(member->em_relids, rel->relids))
            expressions = lappend(expressions, member->em_expr);
    };
#if PG_VERSION_NUM >= 180000
    EquivalenceMemberIterator members;
    setup_eclass_member_iterator(&members, key->pk_eclass, rel->relids);
    while (const EquivalenceMember *member = eclass_member_iterator_next(&members))
        consider(member);
#else
    for (const ListCell &cell : cells(key->pk_eclass->ec_members))
        consider(lfirst_node(EquivalenceMember, &cell));
#endif
    return expressions;
}

// Whether a valid constraint keeps nulls out of the column.
inline bool is_not_null(const RelOptInfo *rel, Relation table, AttrNumber column) {
#if PG_VERSION_NUM >= 170000
    return bms_is_member(column, rel->notnullattnums);
#else
    return TupleDescAttr(table->rd_att, column - 1)->attnotnull;
#endif
}

// Runs the paths one after another.
inline Path *concatenate(PlannerInfo *root, RelOptInfo *rel, List *paths, List *order) {
#if PG_VERSION_NUM >= 190000
    AppendPathInput input{};
    input.subpaths = paths;
    return &create_append_path(root, rel, input, order, nullptr, 0, false, rel->rows)->path;
#else
    return &create_append_path(root, rel, paths, NIL, order, nullptr, 0, false, rel->rows)->path;
#endif
}

#endif

} // namespace uuidx::planner
