// Turns a comparison of an id with a time into one with another id, which indexes and partition
// pruning understand. For a uuid, "id >= t" becomes
//
//     is_v7(id) AND id >= uuid_bound(t, 4)
//
// in a form that is null for other versions. For a ulid or an objectid it becomes
//
//     (is_ordinary(id) OR recheck_time(id, t, 4)) AND id >= ulid_bound(t, 4)
//
// where all ids are ordinary but the type's lowest and highest value, which no bound can shut out
// when the time is beyond the format. Either way t is not computed for each row of an index scan.
// The first test also brings the row estimate with it: see estimate.cpp.
#include "pg/time_queries/helpers.hpp"

#include "core/id_time.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/syscache.h"
}

namespace uuidx {

static_assert(static_cast<int>(Relation::before) == BTLessStrategyNumber &&
              static_cast<int>(Relation::until) == BTLessEqualStrategyNumber &&
              static_cast<int>(Relation::since) == BTGreaterEqualStrategyNumber &&
              static_cast<int>(Relation::after) == BTGreaterStrategyNumber);

Oid bound_function(Oid type) {
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", type);
    const char *name =
        psprintf("%s_bound", NameStr(reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple))->typname));
    ReleaseSysCache(tuple);
    return internal_function(name, {TIMESTAMPTZOID, INT4OID});
}

namespace {

// The planner wants no node in two places.
List *copies(std::initializer_list<const void *> nodes) {
    List *list = NIL;
    for (const void *node : nodes)
        list = lappend(list, copyObjectImpl(node));
    return list;
}

Expr *call(Oid function, std::initializer_list<const void *> arguments) {
    return &makeFuncExpr(function, get_func_rettype(function), copies(arguments), InvalidOid,
                         InvalidOid, COERCE_EXPLICIT_CALL)
                ->xpr;
}

Expr *both(const void *left, const void *right) {
    return make_andclause(copies({left, right}));
}

Expr *either(const void *left, const void *right) {
    return make_orclause(copies({left, right}));
}

// Null if it cannot be done, or would gain nothing.
Node *rewrite(PlannerInfo *root, const FuncExpr *test) {
    auto *id = static_cast<Node *>(linitial(test->args));
    auto *time = static_cast<Node *>(lsecond(test->args));
    auto *strategy = static_cast<Const *>(lthird(test->args));
    if (!IsA(strategy, Const) || !contain_var_clause(id) || contain_volatile_functions(id) ||
        contain_subplans(id) || expression_returns_set(id) || expression_returns_set(time))
        return nullptr;

    const Oid type = id_type_of(test->funcid);
    const bool is_lower = is_lower_bound(static_cast<Relation>(strategy->constvalue));
    Expr *in_range = make_opclause(
        btree_operator(type, is_lower ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber),
        BOOLOID, false, reinterpret_cast<Expr *>(id), call(bound_function(type), {time, strategy}),
        InvalidOid, InvalidOid);

    Expr *result;
    if (type == UUIDOID) {
        // In a WHERE clause, where null is as good as false, the planner drops the nulls, and does
        // so under a NOT too.
        Expr *is_v7 = call(internal_function("is_v7", {type}), {id});
        const Node *null = makeBoolConst(false, true);
        result = both(either(is_v7, null), either(both(make_notclause(is_v7), null), in_range));
    } else {
        const Oid recheck = internal_function("recheck_time", {type, TIMESTAMPTZOID, INT4OID});
        result = both(either(call(internal_function("is_ordinary", {type}), {id}),
                             call(recheck, {id, time, strategy})),
                      in_range);
    }
    return eval_const_expressions(root, reinterpret_cast<Node *>(result));
}

} // namespace
} // namespace uuidx

SQL_FUNCTION(uuidx_test_time_support) {
    auto *request = reinterpret_cast<SupportRequestSimplify *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(nullptr);
    PG_RETURN_POINTER(uuidx::rewrite(request->root, request->fcall));
}
