// What the planner does with the guards that rewrite.cpp puts before its comparisons.
//
// First it estimates them. Core cannot tell how far apart two ids are, so it puts each bound in the
// middle of its histogram bin, and takes an hour of a year's rows for none or for a hundredth. The
// comparisons must use the type's own operators, and so core's estimators, but the planner keeps
// each clause's estimate and works out only those that it lacks. So when it asks about a guard, we
// fill in the comparisons' estimates too. Pairing a lower with an upper bound, and bounds that are
// not known yet, are left to core, as for a timestamp.
//
// Then it drops the guards that a scan does not need, each of which would add a fifth to its time.
#include "pg/time_queries/id_column.hpp"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/paths.h"
}

namespace uuidx {
namespace {

RestrictInfo *restriction_in(const ListCell &cell) {
    return lfirst_node(RestrictInfo, &cell);
}

// Null if the clause is not a function call.
const FuncExpr *as_call(const RestrictInfo *restriction) {
    return is_funcclause(restriction->clause) ? castNode(FuncExpr, restriction->clause) : nullptr;
}

// Whether an equal clause comes before this one, and is checked no later.
bool is_repeated(const List *clauses, const RestrictInfo *restriction) {
    for (const ListCell &cell : cells(clauses)) {
        const RestrictInfo *other = restriction_in(cell);
        if (other == restriction)
            break;
        if (other->security_level <= restriction->security_level &&
            equal(other->clause, restriction->clause))
            return true;
    }
    return false;
}

// Fills in the estimates for all the column's bounds and guards, among these clauses, which are
// joined by AND, and within their ORs. That of the guard asked about also goes into the request.
void estimate_clauses(IdColumn &column, const List *clauses, SupportRequestSelectivity *request) {
    check_stack_depth();
    Range range;
    for (const ListCell &cell : cells(clauses)) {
        RestrictInfo *restriction = restriction_in(cell);
        if (restriction->orclause) {
            for (const ListCell &arm : cells(castNode(BoolExpr, restriction->orclause)->args))
                estimate_clauses(column, make_ands_implicit(static_cast<Expr *>(lfirst(&arm))),
                                 request);
        } else if (const auto limit = column.range_of(restriction->clause)) {
            range = {std::max(range.low, limit->low), std::min(range.high, limit->high)};
            if (column.can_interpolate(*limit))
                restriction->norm_selec = column.share(*limit).all;
        }
    }

    // Most random UUIDs sort after any time, so what is_v7() lets through depends on the range.
    const Share share = column.share(range);
    for (const ListCell &cell : cells(clauses)) {
        RestrictInfo *restriction = restriction_in(cell);
        const FuncExpr *guard = as_call(restriction);
        if (!guard || guard->funcid != request->funcid ||
            !equal(linitial(guard->args), linitial(request->args)))
            continue;
        const bool filters = share.timed < share.all && !is_repeated(clauses, restriction);
        restriction->norm_selec = filters ? share.timed / share.all : 1;
        if (guard->args == request->args)
            request->selectivity = restriction->norm_selec;
    }
}

void estimate(SupportRequestSelectivity *request) {
    request->selectivity = 1;
    auto *id = static_cast<Node *>(linitial(request->args));
    VariableStatData variable;
    examine_variable(request->root, id, request->varRelid, &variable);
    if (HeapTupleIsValid(variable.statsTuple) && variable.rel && !request->is_join) {
        IdColumn column(request->root, &variable, id);
        estimate_clauses(column, variable.rel->baserestrictinfo, request);
    }
    ReleaseVariableStats(variable);
}

Oid guard_support = InvalidOid; // marks a function as a guard
set_rel_pathlist_hook_type next_hook;

// One is_v7() is enough. has_bound() only turns its comparison's null into false, and a scan
// rejects the row either way.
bool is_needless(const List *clauses, int index) {
    const RestrictInfo *restriction = list_nth_node(RestrictInfo, clauses, index);
    const FuncExpr *guard = as_call(restriction);
    if (!guard || get_func_support(guard->funcid) != guard_support)
        return false;
    const auto *id = static_cast<Node *>(linitial(guard->args));
    if (exprType(id) == UUIDOID)
        return is_repeated(clauses, restriction);
    if (index + 1 == list_length(clauses))
        return false;
    const Expr *next = list_nth_node(RestrictInfo, clauses, index + 1)->clause;
    return is_opclause(next) && equal(get_leftop(next), id);
}

void drop_needless_guards(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry) {
    for (int i = 0; i < list_length(rel->baserestrictinfo); i++) {
        if (!is_needless(rel->baserestrictinfo, i))
            continue;
        void *guard = list_nth(rel->baserestrictinfo, i--);
        rel->baserestrictinfo = list_delete_ptr(rel->baserestrictinfo, guard);
        for (const ListCell &cell : cells(rel->indexlist)) {
            List *&clauses = lfirst_node(IndexOptInfo, &cell)->indrestrictinfo;
            clauses = list_delete_ptr(clauses, guard);
        }
    }
    if (next_hook)
        next_hook(root, rel, index, entry);
}

} // namespace
} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_time_guard_support) {
    auto *request = reinterpret_cast<SupportRequestSelectivity *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSelectivity))
        PG_RETURN_POINTER(nullptr);

    // Sessions that use no time operator do without the hook.
    if (!OidIsValid(guard_support)) {
        next_hook = set_rel_pathlist_hook;
        set_rel_pathlist_hook = drop_needless_guards;
    }
    guard_support = fcinfo->flinfo->fn_oid;

    estimate(request);
    PG_RETURN_POINTER(request);
}
