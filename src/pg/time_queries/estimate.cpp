// Row estimates for time filters.
//
// Core cannot tell how far apart two ids are, so it puts each bound in the middle of its histogram
// bin, and takes an hour of a year's rows for none or for a hundredth. The comparisons that
// rewrite.cpp makes must use core's operators, and so its estimators, but the planner keeps each
// clause's estimate and works out only those that it lacks. So when it asks about the test that
// precedes each comparison, we fill in the comparisons' estimates too. Pairing a lower with an
// upper bound, and bounds that are not known yet, are left to core, as for a timestamp.
#include "pg/time_queries/helpers.hpp"

#include <utility>

#include "core/bytes.hpp"
#include "core/time_histogram.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/xact.h"
#include "catalog/pg_statistic.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"
#include "utils/timestamp.h"
}

namespace uuidx {
namespace {

Position position_of(Datum id) {
    return load_be64(reinterpret_cast<const uint8_t *>(DatumGetPointer(id)));
}

struct Range {
    Position low = 0;
    Position high = UINT64_MAX;
};

// The statistics of the column that a test such as is_v7(id) is about.
class Column {
public:
    Column(PlannerInfo *root, VariableStatData *variable, Oid test, Node *id)
        : root_(root), variable_(variable), id_(id), type_(id_type_of(test)),
          family_(btree_family(type_)),
          now_(position_of(OidFunctionCall2(
              bound_function(type_), TimestampTzGetDatum(GetCurrentStatementStartTimestamp()),
              Int32GetDatum(BTLessEqualStrategyNumber)))) {
        fmgr_info(test, &test_);
        AttStatsSlot slot;
        get_attstatsslot(&slot, variable->statsTuple, STATISTIC_KIND_HISTOGRAM, InvalidOid,
                         ATTSTATSSLOT_VALUES);
        bounds_ = samples(slot);
        free_attstatsslot(&slot);

        get_attstatsslot(&slot, variable->statsTuple, STATISTIC_KIND_MCV, InvalidOid,
                         ATTSTATSSLOT_VALUES | ATTSTATSSLOT_NUMBERS);
        common_ = samples(slot);
        frequencies_ = static_cast<float4 *>(palloc(common_.size() * sizeof(float4)));
        std::copy_n(slot.numbers, common_.size(), frequencies_);
        free_attstatsslot(&slot);
    }

    // The range that a clause confines the column to, if it is a bound whose value is known.
    std::optional<Range> range_of(const RestrictInfo *restriction) {
        const auto *comparison = reinterpret_cast<const OpExpr *>(restriction->clause);
        if (!is_opclause(comparison) || !equal(get_leftop(comparison), id_))
            return std::nullopt;
        const int strategy = get_op_opfamily_strategy(comparison->opno, family_);
        if (strategy == InvalidStrategy || strategy == BTEqualStrategyNumber)
            return std::nullopt;
        const auto *bound =
            reinterpret_cast<Const *>(estimate_expression_value(root_, get_rightop(comparison)));
        if (!IsA(bound, Const) || bound->constisnull)
            return std::nullopt;

        const Position position = position_of(bound->constvalue);
        refresh_ends(position);
        return strategy > BTEqualStrategyNumber ? Range{.low = position} : Range{.high = position};
    }

    // Beyond the histogram there is nothing to interpolate, and core knows how far to trust it. It
    // also does better among ids that share their leading bits, as a burst of ObjectIds does.
    bool can_interpolate(Range range) const {
        const Position bound = range.low ? range.low : range.high;
        return !bounds_.empty() && bounds_.front().position < bound &&
               bound < bounds_.back().position &&
               std::ranges::find(bounds_, bound, &Sample::position) == bounds_.end();
    }

    Share share(Range range) const {
        const auto *statistics =
            reinterpret_cast<Form_pg_statistic>(GETSTRUCT(variable_->statsTuple));
        double in_histogram = 1 - statistics->stanullfrac;
        Share sum;
        for (size_t i = 0; i < common_.size(); i++) {
            in_histogram -= frequencies_[i];
            if (range.low <= common_[i].position && common_[i].position <= range.high) {
                sum.all += frequencies_[i];
                sum.timed += common_[i].timed ? frequencies_[i] : 0;
            }
        }
        if (!bounds_.empty()) {
            const Share part = TimeHistogram(bounds_, now_).between(range.low, range.high);
            sum = {sum.all + part.all * in_histogram, sum.timed + part.timed * in_histogram};
        }
        return {std::clamp(sum.all, 0.0, 1.0), std::clamp(sum.timed, 0.0, 1.0)};
    }

private:
    Sample sample(Datum id) { return {position_of(id), DatumGetBool(FunctionCall1(&test_, id))}; }

    std::span<Sample> samples(const AttStatsSlot &slot) {
        auto *first = static_cast<Sample *>(palloc(slot.nvalues * sizeof(Sample)));
        return {first, std::transform(slot.values, slot.values + slot.nvalues, first,
                                      [this](Datum id) { return sample(id); })};
    }

    // The newest rows are the most asked for, and the likeliest to be missing from the statistics.
    // Like core, read the column's true end from an index when a bound falls near it.
    void refresh_ends(Position position) {
        if (bounds_.empty())
            return;
        if (position >= bounds_[bounds_.size() - 2].position)
            refresh_end(bounds_.back(), bounds_[bounds_.size() - 2], true);
        if (position <= bounds_[1].position)
            refresh_end(bounds_.front(), bounds_[1], false);
    }

    // Core does not export that lookup, but its search of a histogram makes it on reaching an end.
    // So give the search a comparison that always sends it on, and note the last value it offers.
    void refresh_end(Sample &end, Sample neighbour, bool upper) {
        if (std::exchange(refreshed_[upper], true))
            return;
        struct Search {
            Column *column;
            bool upper;
            Sample last;
        } search{this, upper, end};

        const Oid at_most = btree_operator(type_, BTLessEqualStrategyNumber);
        FmgrInfo comparison;
        fmgr_info(get_opcode(at_most), &comparison);
        comparison.fn_extra = &search;
        comparison.fn_addr = [](FunctionCallInfo fcinfo) {
            auto *state = static_cast<Search *>(fcinfo->flinfo->fn_extra);
            state->last = state->column->sample(PG_GETARG_DATUM(0));
            return BoolGetDatum(state->upper);
        };
        ineq_histogram_selectivity(root_, variable_, at_most, &comparison, false, true, InvalidOid,
                                   Datum{0}, type_);

        // Whole bins may have been deleted since, but the bounds have to stay in order.
        end = search.last;
        if (upper == (end.position < neighbour.position))
            end = neighbour;
    }

    PlannerInfo *root_;
    VariableStatData *variable_;
    Node *id_;
    Oid type_, family_;
    Position now_;
    FmgrInfo test_;
    std::span<Sample> bounds_, common_;
    float4 *frequencies_;
    std::array<bool, 2> refreshed_{};
};

bool is_same_test(const RestrictInfo *restriction, const SupportRequestSelectivity *request) {
    const auto *test = reinterpret_cast<const FuncExpr *>(restriction->clause);
    return is_funcclause(test) && test->funcid == request->funcid &&
           equal(test->args, request->args);
}

// The selectivity of the test, if it is one of these clauses, which are joined by AND: the share of
// the rows in their range that have a time. Most random UUIDs sort after any time, so that share
// is not the whole column's.
std::optional<double> estimate_test(Column &column, List *clauses,
                                    const SupportRequestSelectivity *request) {
    const ListCell *cell;
    bool found = false, repeated = false;
    foreach (cell, clauses) {
        const auto *restriction = lfirst_node(RestrictInfo, cell);
        if (!found && is_same_test(restriction, request)) {
            found = reinterpret_cast<FuncExpr *>(restriction->clause)->args == request->args;
            repeated |= !found;
        }
    }
    if (!found)
        return std::nullopt;
    if (repeated)
        return 1;

    Range range;
    foreach (cell, clauses) {
        if (const auto limit = column.range_of(lfirst_node(RestrictInfo, cell)))
            range = {std::max(range.low, limit->low), std::min(range.high, limit->high)};
    }
    const Share share = column.share(range);
    return share.all > 0 ? share.timed / share.all : 1;
}

// Fills in the estimates of the column's bounds among these clauses and within their ORs. Returns
// the selectivity of the test, if it is there.
std::optional<double> estimate_clauses(Column &column, List *clauses,
                                       const SupportRequestSelectivity *request) {
    check_stack_depth();
    std::optional<double> result = estimate_test(column, clauses, request);
    const ListCell *cell, *arm;
    foreach (cell, clauses) {
        auto *restriction = lfirst_node(RestrictInfo, cell);
        if (restriction->norm_selec >= 0)
            continue;
        if (restriction->orclause) {
            foreach (arm, castNode(BoolExpr, restriction->orclause)->args) {
                List *inner = make_ands_implicit(static_cast<Expr *>(lfirst(arm)));
                if (const auto selectivity = estimate_clauses(column, inner, request))
                    result = selectivity;
            }
        } else if (const auto range = column.range_of(restriction);
                   range && column.can_interpolate(*range)) {
            restriction->norm_selec = column.share(*range).all;
        }
    }
    return result;
}

double estimate(const SupportRequestSelectivity *request) {
    auto *id = static_cast<Node *>(linitial(request->args));
    VariableStatData variable;
    examine_variable(request->root, id, request->varRelid, &variable);
    double selectivity = 1;
    if (HeapTupleIsValid(variable.statsTuple) && variable.rel) {
        Column column(request->root, &variable, request->funcid, id);
        selectivity = estimate_clauses(column, variable.rel->baserestrictinfo, request).value_or(1);
    }
    ReleaseVariableStats(variable);
    return selectivity;
}

} // namespace
} // namespace uuidx

SQL_FUNCTION(uuidx_time_estimate_support) {
    auto *request = reinterpret_cast<SupportRequestSelectivity *>(PG_GETARG_POINTER(0));
    if (!IsA(request, SupportRequestSelectivity))
        PG_RETURN_POINTER(nullptr);
    request->selectivity = uuidx::estimate(request);
    PG_RETURN_POINTER(request);
}
