// Reading and building the planner's expression trees.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
}

namespace uuidx::planner {

// A deep copy. The planner changes nodes in place, so no node may be in two expressions.
template <typename T>
T *copy(const T *node) {
    return static_cast<T *>(copyObjectImpl(node));
}

inline Node *as_node(void *expression) {
    return static_cast<Node *>(expression);
}

inline Expr *as_expr(void *expression) {
    return static_cast<Expr *>(expression);
}

inline Oid type_of(const Expr *expression) {
    return exprType(reinterpret_cast<const Node *>(expression));
}

List *list_of(std::initializer_list<void *> nodes);

template <typename Test>
bool any_cell(const List *list, Test test) {
    const std::span all = cells(list);
    return std::any_of(all.begin(), all.end(), test);
}

// The clause in a cell, which may hold it bare or in a RestrictInfo.
Expr *clause_in(const ListCell &cell);

// These look through casts that change no bits, and give null for any other sort of expression.
// as_column also looks through the widening of an integer.
FuncExpr *as_call(Expr *expression);
Var *as_column(Expr *expression);

// The elements of an array that is written out or constant. NIL for any other expression.
List *elements_of(Expr *array);

// A call of the function in uuidx_internal that takes exactly the types of these arguments.
Expr *call(const char *name, List *arguments);

// The default B-tree operator family of a type.
Oid family_of(Oid type);

// A copy of the id in the form that its index can match when it is compared with that type: without
// a widening cast if it is an integer, and otherwise relabeled as that type.
Expr *operand(Expr *id, Oid type);

// The B-tree operator between two types, and a comparison by that operator.
Oid operator_for(Oid left, int strategy, Oid right);
OpExpr *compare(Expr *left, int strategy, Expr *right);

Expr *null_test(Expr *value, NullTestType test);

// Whether the value can be the other side of an index condition on the id. It must not depend on
// the id's table, and neither side may be volatile or hold a subplan, because an index scan
// evaluates them more or less often than the query says. An uncorrelated subquery passes: it has by
// now become a parameter, which is evaluated once.
bool can_bound(PlannerInfo *root, Expr *id, Expr *value);

// The conditions in the table's valid CHECK constraints. Each is true or null for every row.
List *checks_of(PlannerInfo *root, const RelOptInfo *rel);

// Whether the expression is a table's column, and an index or the partition key has that column.
bool is_key_column(PlannerInfo *root, Expr *expression);

// The range table entry of the column's table. Null if the column is that of a subquery, say.
RangeTblEntry *table_of(PlannerInfo *root, const Var *column);

// Whether an index or the partition key has this very expression, in the column's table or in one
// of its children. The column must be a table's.
bool is_key_expression(PlannerInfo *root, Var *column, Expr *expression);

} // namespace uuidx::planner
