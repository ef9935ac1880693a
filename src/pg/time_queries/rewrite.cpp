// Turns the comparison of an id with a time into one with another id, which indexes and partition
// pruning understand. A guard before it keeps the result exact. "id >= t" becomes
//
//     is_v7(id) AND id >= uuid_bound(t, 4)
//
// for a uuid, in a form that is null for other versions, and for a ulid or an objectid
//
//     has_bound(id, t, 4) AND id >= ulid_bound(t, 4)
//
// as every value of those has a time, and none can serve as the bound that lets in nothing.
// guard.cpp takes it from there.
#include "pg/postgres.hpp"

#include "core/id_time.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx {
namespace {

static_assert(static_cast<int>(Side::before) == BTLessStrategyNumber &&
              static_cast<int>(Side::until) == BTLessEqualStrategyNumber &&
              static_cast<int>(Side::since) == BTGreaterEqualStrategyNumber &&
              static_cast<int>(Side::after) == BTGreaterStrategyNumber);

// The planner wants no node in two places.
Node *copy(const void *node) {
    return static_cast<Node *>(copyObjectImpl(node));
}

List *list_of(std::initializer_list<void *> nodes) {
    List *list = NIL;
    for (void *node : nodes)
        list = lappend(list, node);
    return list;
}

const char *type_name(Oid type) {
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", type);
    const char *name = pstrdup(NameStr(reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple))->typname));
    ReleaseSysCache(tuple);
    return name;
}

// A call of the function of that name which lives beside the operator's.
Expr *call(const FuncExpr *test, const char *name, Oid result, std::initializer_list<Oid> types,
           std::initializer_list<void *> arguments) {
    const Oid function = GetSysCacheOid3(
        PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
        PointerGetDatum(buildoidvector(types.begin(), static_cast<int>(types.size()))),
        ObjectIdGetDatum(get_func_namespace(test->funcid)));
    if (!OidIsValid(function))
        elog(ERROR, "could not find function uuidx_internal.%s", name);
    return &makeFuncExpr(function, result, list_of(arguments), InvalidOid, InvalidOid,
                         COERCE_EXPLICIT_CALL)
                ->xpr;
}

// Both will be evaluated twice. A volatile subquery for the time is welcome all the same: it is the
// usual way to get clock_timestamp() to an index, and the guard asks only if it is in the format.
bool can_rewrite(Node *id, Node *time) {
    return contain_var_clause(id) && !contain_volatile_functions(id) && !contain_subplans(id) &&
           (!contain_volatile_functions(time) || contain_subplans(time)) &&
           !expression_returns_set(id) && !expression_returns_set(time);
}

// The operators' functions are named time_lt, time_le, time_ge and time_gt.
Side side_of(const FuncExpr *test) {
    const std::string_view name = get_func_name(test->funcid);
    return name == "time_lt"   ? Side::before
           : name == "time_le" ? Side::until
           : name == "time_ge" ? Side::since
                               : Side::after;
}

Expr *rewrite(PlannerInfo *root, const FuncExpr *test) {
    auto *id = static_cast<Node *>(linitial(test->args));
    auto *time = static_cast<Node *>(lsecond(test->args));
    if (!can_rewrite(id, time))
        return nullptr;

    const Oid type = exprType(id);
    const Side side = side_of(test);
    Const *strategy = makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
                                Int32GetDatum(static_cast<int32>(side)), false, true);
    const Oid op = get_opfamily_member(
        lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf, type, type,
        is_lower_bound(side) ? BTGreaterEqualStrategyNumber : BTLessEqualStrategyNumber);
    Expr *bound = call(test, psprintf("%s_bound", type_name(type)), type, {TIMESTAMPTZOID, INT4OID},
                       {time, strategy});
    Expr *in_range = make_opclause(
        op, BOOLOID, false, reinterpret_cast<Expr *>(id),
        reinterpret_cast<Expr *>(eval_const_expressions(root, reinterpret_cast<Node *>(bound))),
        InvalidOid, InvalidOid);
    set_opfuncid(reinterpret_cast<OpExpr *>(in_range));

    if (type != UUIDOID) {
        // An index's predicate needs no estimate, and a query could not prove its guard.
        const auto *constant = reinterpret_cast<Const *>(get_rightop(in_range));
        if (!root && IsA(constant, Const) && !constant->constisnull)
            return in_range;
        Expr *has_bound = call(test, "has_bound", BOOLOID, {type, TIMESTAMPTZOID, INT4OID},
                               {copy(id), copy(time), copy(strategy)});
        return make_andclause(list_of({has_bound, in_range}));
    }

    // (is_v7 OR NULL) AND ((NOT is_v7 AND NULL) OR in_range). In a WHERE clause, where null is as
    // good as false, the planner drops the nulls, and it does so under a NOT too.
    Expr *is_v7 = call(test, "is_v7", BOOLOID, {type}, {copy(id)});
    Expr *null_if_not = make_andclause(list_of(
        {make_notclause(reinterpret_cast<Expr *>(copy(is_v7))), makeBoolConst(false, true)}));
    return make_andclause(list_of({make_orclause(list_of({is_v7, makeBoolConst(false, true)})),
                                   make_orclause(list_of({null_if_not, in_range}))}));
}

} // namespace
} // namespace uuidx

SQL_FUNCTION(uuidx_time_operator_support) {
    auto *request = reinterpret_cast<SupportRequestSimplify *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(nullptr);
    PG_RETURN_POINTER(uuidx::rewrite(request->root, request->fcall));
}
