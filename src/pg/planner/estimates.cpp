// Row estimates for the conditions that time_filters.cpp makes.
//
// PostgreSQL cannot tell how far apart two ids are, so it puts each bound in the middle of its
// histogram bin. It then estimates an hour of a year's rows either as no rows or as a hundredth of
// them. We cannot supply an estimator, because a bound must use the type's own operator to reach
// the index. But that operator's estimator asks a hook for the column's statistics. We answer with
// a summary of the real ones that is exact at that one bound: two values, one on each side of it,
// and the share of rows on each.
//
// Pairing a lower with an upper bound, and bounds that are not known yet, are left to PostgreSQL,
// as for a timestamp. So are snowflakes, which are numbers.
//
// The hook is told the column, not the clause. It finds the clause by the address of the column's
// node, which the estimator passes on unchanged. The tests of estimates pin that.
#include "pg/planner/id_column.hpp"
#include "pg/planner/pass.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_statistic.h"
#include "optimizer/pathnode.h"
#include "utils/array.h"
#include "utils/rel.h"
}

namespace uuidx::planner {
namespace {

// A clause among a table's filters, and the clauses that must hold with it, itself among them.
struct FoundClause {
    Expr *clause;
    List *conjunction;
};

// Finds the first clause that passes the test, within ORs too.
template <typename Test>
std::optional<FoundClause> find_clause(List *clauses, Test test) {
    check_stack_depth();
    for (const ListCell &cell : cells(clauses)) {
        Expr *clause = clause_in(cell);
        if (test(clause))
            return FoundClause{clause, clauses};
        if (!is_orclause(clause))
            continue;
        for (const ListCell &arm : cells(castNode(BoolExpr, clause)->args))
            if (const auto found = find_clause(make_ands_implicit(clause_in(arm)), test)) {
                List *others = list_delete_ptr(list_copy(clauses), lfirst(&cell));
                return FoundClause{found->clause, list_concat(others, found->conjunction)};
            }
    }
    return std::nullopt;
}

// The column on the left of a comparison, or null.
const Var *compared_column(Expr *clause) {
    return is_opclause(clause) ? as_column(as_expr(get_leftop(clause))) : nullptr;
}

// A row of pg_statistic in which `below` of the rows have the type's lowest value, and the others
// that are not null its highest. The bytes of an id compare as they stand.
HeapTuple two_valued_statistics(Oid type, float4 nulls, double below) {
    int16 length;
    bool by_value;
    char alignment;
    get_typlenbyvalalign(type, &length, &by_value, &alignment);
    Datum ids[] = {PointerGetDatum(palloc0(length)),
                   PointerGetDatum(memset(palloc(length), 0xff, length))};
    Datum shares[] = {Float4GetDatum(static_cast<float4>(below)),
                      Float4GetDatum(static_cast<float4>(std::max(1 - below - nulls, 0.0)))};

    Datum values[Natts_pg_statistic] = {};
    bool is_null[Natts_pg_statistic] = {};
    std::fill(is_null + Anum_pg_statistic_stanumbers1 - 1, std::end(is_null), true);
    const auto set = [&](int attribute, Datum value) {
        values[attribute - 1] = value;
        is_null[attribute - 1] = false;
    };
    set(Anum_pg_statistic_stanullfrac, Float4GetDatum(nulls));
    set(Anum_pg_statistic_stakind1, Int16GetDatum(STATISTIC_KIND_MCV));
    set(Anum_pg_statistic_stanumbers1,
        PointerGetDatum(construct_array(shares, 2, FLOAT4OID, sizeof(float4), true, TYPALIGN_INT)));
    set(Anum_pg_statistic_stavalues1,
        PointerGetDatum(construct_array(ids, 2, type, length, by_value, alignment)));

    Relation catalog = table_open(StatisticRelationId, AccessShareLock);
    HeapTuple tuple = heap_form_tuple(RelationGetDescr(catalog), values, is_null);
    table_close(catalog, AccessShareLock);
    return tuple;
}

// Runs `use` on the column's real statistics, if it has any. The hook below lets this request pass,
// since no clause has the copy of the node.
template <typename Use>
void with_statistics(PlannerInfo *root, const Var *id, Use use) {
    VariableStatData real;
    examine_variable(root, as_node(copy(id)), 0, &real);
    if (HeapTupleIsValid(real.statsTuple)) {
        IdColumn column(root, &real, id);
        use(column);
    }
    ReleaseVariableStats(real);
}

// Whether the planner is working out the table's size, which is when it estimates each filter.
// Later calls of the hook come from the cost functions of indexes, which may leave the hook's
// VariableStatData uninitialized.
bool is_being_sized(const PlannerInfo *root, const RangeTblEntry *table) {
    for (int i = 1; i < root->simple_rel_array_size; i++)
        if (root->simple_rte_array[i] == table)
            return root->simple_rel_array[i] && root->simple_rel_array[i]->rows == 0;
    return false;
}

// The rows that the bounds among these clauses let through. Of the ORs among the clauses, only the
// first that narrows the range counts, and its arms are assumed not to overlap.
Share share_within(IdColumn &column, const List *clauses, Range range) {
    check_stack_depth();
    for (const ListCell &cell : cells(clauses))
        if (const auto limit = column.range_of(clause_in(cell)))
            range = {std::max(range.low, limit->low), std::min(range.high, limit->high)};
    const Share whole = column.share(range);

    for (const ListCell &cell : cells(clauses)) {
        if (!is_orclause(clause_in(cell)))
            continue;
        Share sum;
        for (const ListCell &arm : cells(castNode(BoolExpr, clause_in(cell))->args)) {
            const Share part = share_within(column, make_ands_implicit(clause_in(arm)), range);
            sum = {sum.all + part.all, sum.timed + part.timed};
        }
        if (sum.all < whole.all)
            return sum;
    }
    return whole;
}

// Most random UUIDs sort after any time, so the share depends on the range.
Selectivity share_of_version_7(PlannerInfo *root, const Var *id, const List *clauses) {
    Selectivity result = 1;
    with_statistics(root, id, [&](IdColumn &column) {
        if (column.is_all_timed())
            return;
        const Share share = share_within(column, clauses, {});
        if (share.timed < share.all)
            result = share.timed / share.all;
    });
    return result;
}

List *filters_on(PlannerInfo *root, const Var *column) {
    return find_base_rel(root, column->varno)->baserestrictinfo;
}

} // namespace

Selectivity estimate_time_test(const SupportRequestSelectivity *request) {
    Expr *argument = as_expr(linitial(request->args));
    const auto time = TimeCall::in(argument);
    const Var *id = as_column(time ? time->id() : argument);
    const bool is_of_uuid =
        time ? time->function->timed == Timed::version_7 : type_of(argument) == UUIDOID;
    if (!is_of_uuid || !table_of(request->root, id))
        return 1;

    List *filters = filters_on(request->root, id);
    const auto found = find_clause(filters, [request](Expr *clause) {
        return is_funcclause(clause) && castNode(FuncExpr, clause)->args == request->args;
    });
    if (!found)
        return share_of_version_7(request->root, id, filters);

    // A policy and a query may both have the test. It filters only once.
    for (const ListCell &cell : cells(found->conjunction)) {
        if (clause_in(cell) == found->clause)
            break;
        if (equal(clause_in(cell), found->clause))
            return 1;
    }
    return share_of_version_7(request->root, id, found->conjunction);
}

// Also takes on a bound that the user wrote, if it is paired with a time bound: the planner
// subtracts the two estimates, so they must be equally fine.
bool summarize_for_bound(PlannerInfo *root, const RangeTblEntry *table,
                         VariableStatData *variable) {
    if (!is_being_sized(root, table) || variable->rel->rtekind != RTE_RELATION ||
        (variable->vartype != UUIDOID && variable->vartype < FirstNormalObjectId))
        return false;
    const auto *id = reinterpret_cast<const Var *>(variable->var);
    const auto found = find_clause(variable->rel->baserestrictinfo,
                                   [id](Expr *clause) { return compared_column(clause) == id; });
    if (!found ||
        !find_clause(found->conjunction, [id](Expr *clause) { return is_time_bound(clause, id); }))
        return false;

    if (get_typbyval(id->vartype))
        return false; // a domain of snowflakes
    with_statistics(root, id, [&](IdColumn &column) {
        const auto range = column.range_of(found->clause);
        if (!range || !column.can_interpolate(*range))
            return;
        const double below = column.share({.high = range->low ? range->low - 1 : range->high}).all;
        variable->statsTuple =
            two_valued_statistics(getBaseType(id->vartype), column.nulls(), below);
        variable->freefunc = heap_freetuple;
        variable->acl_ok = false; // the comparisons of ids are leakproof, and nothing else may look
    });
    return HeapTupleIsValid(variable->statsTuple);
}

Selectivity share_of_version_7(PlannerInfo *root, const Var *id) {
    return share_of_version_7(root, id, filters_on(root, id));
}

} // namespace uuidx::planner
