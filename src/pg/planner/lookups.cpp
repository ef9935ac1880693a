// Equality on a reversible function of an id, such as uuidx_mask(id, key) = v, becomes equality on
// the id. The inverse needs the same rights as the function, and where it is only stable the
// planner does not put its result into the plan. So a plan shows no more than the query does.
#include "pg/planner/pass.hpp"

extern "C" {
#include "utils/array.h"
#include "utils/lsyscache.h"
}

namespace uuidx::planner {
namespace {

struct ReversibleCall {
    FuncExpr *call;
    const Reversible *function;

    static std::optional<ReversibleCall> in(Expr *expression) {
        FuncExpr *call = as_call(expression);
        const Reversible *function = call ? as_reversible(call->funcid) : nullptr;
        return function ? std::optional(ReversibleCall{call, function}) : std::nullopt;
    }

    Expr *id() const { return as_expr(linitial(call->args)); }
    List *other_arguments() const { return list_copy_tail(call->args, 1); }

    Expr *inverse_of(Expr *value) const {
        return planner::call(function->inverse, copy(lcons(value, other_arguments())));
    }

    // Whether the operator is plain equality of the results, under which only equal bytes match.
    bool is_equality(Oid op, Oid collation) const {
        const Oid type = call->funcresulttype;
        return op == operator_for(type, BTEqualStrategyNumber, type) &&
               (!OidIsValid(collation) || get_collation_isdeterministic(collation));
    }

    // Without an index on the id nothing is gained, and the inverse of a whole array would be
    // worked out anew for each row. A parent table counts as indexed, because its children may be.
    bool can_look_up(PlannerInfo *root, Expr *value) const {
        Var *column = as_column(id());
        const RangeTblEntry *table = table_of(root, column);
        return table && can_bound(root, id(), as_expr(lcons(value, other_arguments()))) &&
               (table->inh || is_key_column(root, id())) &&
               !is_key_expression(root, column, &call->xpr);
    }
};

Expr *simplified(PlannerInfo *root, void *expression) {
    return as_expr(eval_const_expressions(root, as_node(expression)));
}

// Turns f(a, key) = f(b, key), as in a join of two views, into a = b. That must not tell a role
// which may not use the key which ids exist. So we also call the inverse on an empty array, which
// raises an error for such a role: once now, for the sake of EXPLAIN, and once when the plan runs.
void join_on_ids(PlannerInfo *root, ReversibleCall one, ReversibleCall other,
                 Conditions &conditions) {
    if (as_column(one.id())->varno > as_column(other.id())->varno)
        std::swap(one, other); // so that both sides of the filter give the same conditions
    const Oid result = one.call->funcresulttype;
    Expr *no_ids = one.inverse_of(
        as_expr(makeConst(get_array_type(result), -1, one.call->funccollid, -1,
                          PointerGetDatum(construct_empty_array(result)), false, false)));
    estimate_expression_value(root, as_node(no_ids));
    conditions.add(null_test(no_ids, IS_NOT_NULL));

    const Oid type = get_element_type(type_of(no_ids));
    conditions.add(
        compare(operand(one.id(), type), BTEqualStrategyNumber, operand(other.id(), type)));
}

} // namespace

bool rewrite_lookup(PlannerInfo *root, Comparison comparison, Conditions &conditions) {
    const auto left = ReversibleCall::in(comparison.left);
    if (!left ||
        !left->is_equality(comparison.op, exprInputCollation(as_node(comparison.filter))) ||
        !left->can_look_up(root, comparison.right))
        return false;

    const auto right = ReversibleCall::in(comparison.right);
    if (right && right->function == left->function && as_column(right->id()) &&
        equal(right->other_arguments(), left->other_arguments())) {
        join_on_ids(root, *left, *right, conditions);
        return true;
    }

    Expr *id = left->inverse_of(comparison.right);
    conditions.add(
        simplified(root, compare(operand(left->id(), type_of(id)), BTEqualStrategyNumber, id)));
    // A join may as well go the other way, to a column that stores public ids.
    if (is_key_column(root, comparison.right))
        conditions.add(comparison.filter);
    return true;
}

bool rewrite_array_lookup(PlannerInfo *root, ScalarArrayOpExpr *filter, Conditions &conditions) {
    const auto left = ReversibleCall::in(as_expr(linitial(filter->args)));
    Expr *values = as_expr(lsecond(filter->args));
    if (!left || !filter->useOr || !left->is_equality(filter->opno, filter->inputcollid) ||
        !left->can_look_up(root, values))
        return false;

    Expr *ids = left->inverse_of(values);
    const Oid type = get_element_type(type_of(ids));
    Expr *id = operand(left->id(), type);

    auto *lookup = static_cast<ScalarArrayOpExpr *>(palloc0(sizeof(ScalarArrayOpExpr)));
    lookup->xpr.type = T_ScalarArrayOpExpr;
    lookup->opno = operator_for(type_of(id), BTEqualStrategyNumber, type);
    lookup->opfuncid = get_opcode(lookup->opno);
    lookup->useOr = true;
    lookup->args = list_of({id, ids});
    lookup->location = -1;
    conditions.add(simplified(root, lookup));
    return true;
}

} // namespace uuidx::planner
