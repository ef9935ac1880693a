// Reading and building the planner's expression trees.
#include "pg/planner/expressions.hpp"

extern "C" {
#include "access/genam.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx::planner {
namespace {

Expr *without_relabeling(Expr *expression) {
    while (IsA(expression, RelabelType))
        expression = castNode(RelabelType, expression)->arg;
    return expression;
}

Expr *without_widening(Expr *expression) {
    const FuncExpr *cast = as_call(expression);
    return cast && (cast->funcid == F_INT8_INT4 || cast->funcid == F_INT8_INT2)
               ? as_expr(linitial(cast->args))
               : expression;
}

// Whether `test(column numbers, expressions)` holds for the partition key or for an index of a
// locked table. The planner has no such list for a partitioned table or one it has yet to read.
template <typename Test>
bool any_key(Oid relation, Test test) {
    Relation table = table_open(relation, NoLock);
    const PartitionKeyData *key = RelationGetPartitionKey(table);
    bool found =
        key && test(std::span<const int16>(key->partattrs, key->partnatts), key->partexprs);
    for (const ListCell &cell : cells(RelationGetIndexList(table))) {
        Relation index = index_open(lfirst_oid(&cell), AccessShareLock);
        const std::span<const int16> columns(index->rd_index->indkey.values,
                                             index->rd_index->indnkeyatts);
        found = found || test(columns, RelationGetIndexExpressions(index));
        index_close(index, NoLock);
    }
    table_close(table, NoLock);
    return found;
}

} // namespace

List *list_of(std::initializer_list<void *> nodes) {
    List *list = NIL;
    for (void *node : nodes)
        list = lappend(list, node);
    return list;
}

Expr *clause_in(const ListCell &cell) {
    void *node = lfirst(&cell);
    return IsA(node, RestrictInfo) ? castNode(RestrictInfo, node)->clause : as_expr(node);
}

FuncExpr *as_call(Expr *expression) {
    expression = without_relabeling(expression);
    return IsA(expression, FuncExpr) ? castNode(FuncExpr, expression) : nullptr;
}

Var *as_column(Expr *expression) {
    expression = without_relabeling(without_widening(expression));
    return IsA(expression, Var) ? castNode(Var, expression) : nullptr;
}

List *elements_of(Expr *array) {
    if (IsA(array, ArrayExpr))
        return castNode(ArrayExpr, array)->multidims ? NIL : castNode(ArrayExpr, array)->elements;
    if (!IsA(array, Const) || castNode(Const, array)->constisnull)
        return NIL;

    ArrayType *values = DatumGetArrayTypeP(castNode(Const, array)->constvalue);
    const TypeCacheEntry *type = lookup_type_cache(ARR_ELEMTYPE(values), 0);
    Datum *datums;
    bool *nulls;
    int count;
    deconstruct_array(values, type->type_id, type->typlen, type->typbyval, type->typalign, &datums,
                      &nulls, &count);
    List *elements = NIL;
    for (int i = 0; i < count; i++)
        elements = lappend(elements, makeConst(type->type_id, -1, type->typcollation, type->typlen,
                                               datums[i], nulls[i], type->typbyval));
    return elements;
}

Expr *call(const char *name, List *arguments) {
    std::array<Oid, FUNC_MAX_ARGS> types;
    int count = 0;
    for (const ListCell &cell : cells(arguments))
        types[count++] = type_of(as_expr(lfirst(&cell)));
    const Oid function =
        GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                        PointerGetDatum(buildoidvector(types.data(), count)),
                        ObjectIdGetDatum(get_namespace_oid("uuidx_internal", false)));
    if (!OidIsValid(function))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("function uuidx_internal.%s does not exist", name),
                errhint("Run ALTER EXTENSION uuidx UPDATE."));
    return as_expr(makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid,
                                InvalidOid, COERCE_EXPLICIT_CALL));
}

Oid family_of(Oid type) {
    return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

Expr *operand(Expr *id, Oid type) {
    if (type == INT8OID)
        return copy(without_widening(id));
    return as_expr(
        applyRelabelType(as_node(copy(id)), type, -1, InvalidOid, COERCE_EXPLICIT_CAST, -1, true));
}

Oid operator_for(Oid left, int strategy, Oid right) {
    return get_opfamily_member(family_of(left), left, right, static_cast<int16>(strategy));
}

OpExpr *compare(Expr *left, int strategy, Expr *right) {
    const Oid op = operator_for(type_of(left), strategy, type_of(right));
    auto *comparison =
        castNode(OpExpr, make_opclause(op, BOOLOID, false, left, right, InvalidOid, InvalidOid));
    set_opfuncid(comparison);
    return comparison;
}

Expr *null_test(Expr *value, NullTestType test) {
    auto *node = static_cast<NullTest *>(palloc0(sizeof(NullTest)));
    node->xpr.type = T_NullTest;
    node->arg = copy(value);
    node->nulltesttype = test;
    node->location = -1;
    return &node->xpr;
}

bool can_bound(PlannerInfo *root, Expr *id, Expr *value) {
    const Bitmapset *tables = pull_varnos(root, as_node(id));
    Node *both = as_node(list_of({id, value}));
    return !bms_is_empty(tables) && !bms_overlap(tables, pull_varnos(root, as_node(value))) &&
           !contain_volatile_functions(both) && !contain_subplans(both);
}

RangeTblEntry *table_of(PlannerInfo *root, const Var *column) {
    if (!column || column->varlevelsup != 0 || column->varattno <= 0)
        return nullptr;
    RangeTblEntry *entry = root->simple_rte_array[column->varno];
    return entry->rtekind == RTE_RELATION ? entry : nullptr;
}

List *checks_of(PlannerInfo *root, const RelOptInfo *rel) {
    List *checks = NIL;
    Relation table = table_open(root->simple_rte_array[rel->relid]->relid, NoLock);
    if (const TupleConstr *constraints = table->rd_att->constr)
        for (const ConstrCheck &check : std::span(constraints->check, constraints->num_check)) {
            if (!check.ccvalid)
                continue;
            Node *condition = as_node(stringToNode(check.ccbin));
            ChangeVarNodes(condition, 1, static_cast<int>(rel->relid), 0);
            condition = eval_const_expressions(root, condition);
            checks = list_concat(checks, make_ands_implicit(as_expr(condition)));
        }
    table_close(table, NoLock);
    return checks;
}

bool is_key_column(PlannerInfo *root, Expr *expression) {
    const Var *column = as_column(expression);
    const RangeTblEntry *table = table_of(root, column);
    return table && any_key(table->relid, [column](std::span<const int16> columns, const List *) {
               return std::find(columns.begin(), columns.end(), column->varattno) != columns.end();
           });
}

bool is_key_expression(PlannerInfo *root, Var *column, Expr *expression) {
    const RangeTblEntry *table = table_of(root, column);
    const auto is_key_of = [=](Oid relation) {
        return any_key(relation, [=](std::span<const int16>, const List *stored) {
            List *expressions = copy(stored);
            for (const ListCell &cell : cells(pull_var_clause(as_node(expressions), 0))) {
                Var *var = lfirst_node(Var, &cell);
                var->varno = column->varno;
                if (var->varattno > 0)
                    var->varattno =
                        get_attnum(table->relid, get_attname(relation, var->varattno, false));
            }
            return list_member(expressions, without_relabeling(expression));
        });
    };
    // If the column itself is a key of the parent, a condition on it is of use whatever the
    // children have. That spares us opening them all.
    if (!table->inh || is_key_column(root, &column->xpr))
        return is_key_of(table->relid);
    return any_cell(find_all_inheritors(table->relid, AccessShareLock, nullptr),
                    [&](const ListCell &cell) { return is_key_of(lfirst_oid(&cell)); });
}

} // namespace uuidx::planner
