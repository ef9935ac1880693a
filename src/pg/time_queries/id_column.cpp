// The planner's statistics on a column of uuid, ulid or objectid.
#include "pg/time_queries/id_column.hpp"

#include <utility>

#include "core/id_time.hpp"
#include "pg/clock.hpp"
#include "pg/types/uuid_datum.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/xact.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/typcache.h"
}

namespace uuidx {

IdColumn::IdColumn(PlannerInfo *root, VariableStatData *variable, Node *id)
    : root_(root), variable_(variable), id_(id), type_(exprType(id)),
      family_(lookup_type_cache(type_, TYPECACHE_BTREE_OPFAMILY)->btree_opf) {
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

Sample IdColumn::sample(Datum id) const {
    return {load_be64(reinterpret_cast<const uint8_t *>(DatumGetPointer(id))),
            type_ != UUIDOID || uuid_version(datum_to_id128(id)) == 7};
}

std::span<Sample> IdColumn::samples(const AttStatsSlot &slot) const {
    auto *first = static_cast<Sample *>(palloc(slot.nvalues * sizeof(Sample)));
    return {first, std::transform(slot.values, slot.values + slot.nvalues, first,
                                  [this](Datum id) { return sample(id); })};
}

std::optional<Range> IdColumn::range_of(const Expr *clause) {
    if (!is_opclause(clause) || !equal(get_leftop(clause), id_))
        return std::nullopt;
    const int strategy =
        get_op_opfamily_strategy(reinterpret_cast<const OpExpr *>(clause)->opno, family_);
    if (strategy == InvalidStrategy || strategy == BTEqualStrategyNumber)
        return std::nullopt;
    const auto *bound =
        reinterpret_cast<Const *>(estimate_expression_value(root_, get_rightop(clause)));
    if (!IsA(bound, Const) || bound->constisnull)
        return std::nullopt;

    // The newest rows are the most asked for, and the likeliest to be missing from the statistics.
    // Like core, read the column's true end from an index when a bound falls near it.
    const Position position = sample(bound->constvalue).position;
    if (const size_t size = bounds_.size(); size > 1) {
        if (position >= bounds_[size - 2].position)
            refresh_end(bounds_[size - 1], bounds_[size - 2], true);
        if (position <= bounds_[1].position)
            refresh_end(bounds_[0], bounds_[1], false);
    }
    return strategy > BTEqualStrategyNumber ? Range{.low = position} : Range{.high = position};
}

// Core does not export that lookup, but its search of a histogram makes it on reaching an end. So
// give the search a comparison that always sends it on, and note the last value that it offers.
void IdColumn::refresh_end(Sample &end, Sample neighbour, bool upper) {
    if (std::exchange(refreshed_[upper], true))
        return;
    struct Search {
        const IdColumn *column;
        bool upper;
        Sample *last;
    } search{this, upper, &end};

    const Oid at_most = get_opfamily_member(family_, type_, type_, BTLessEqualStrategyNumber);
    FmgrInfo comparison;
    fmgr_info(get_opcode(at_most), &comparison);
    comparison.fn_extra = &search;
    comparison.fn_addr = [](FunctionCallInfo fcinfo) {
        const auto *state = static_cast<Search *>(fcinfo->flinfo->fn_extra);
        *state->last = state->column->sample(PG_GETARG_DATUM(0));
        return BoolGetDatum(state->upper);
    };
    ineq_histogram_selectivity(root_, variable_, at_most, &comparison, false, true, InvalidOid,
                               Datum{0}, type_);

    // Whole bins may have been deleted since, but the bounds have to stay in order.
    if (upper == (end.position < neighbour.position))
        end = neighbour;
}

// Beyond the histogram there is nothing to interpolate, and core knows how far to trust it. Core
// also does better among ids that share their leading bits, as a burst of ObjectIds does.
bool IdColumn::can_interpolate(Range range) const {
    const Position bound = range.low ? range.low : range.high;
    const auto above = std::partition_point(
        bounds_.begin(), bounds_.end(), [bound](Sample sample) { return sample.position < bound; });
    return above != bounds_.begin() && above != bounds_.end() && above->position != bound;
}

Share IdColumn::share(Range range) const {
    double in_histogram =
        1 - reinterpret_cast<Form_pg_statistic>(GETSTRUCT(variable_->statsTuple))->stanullfrac;
    Share sum;
    for (size_t i = 0; i < common_.size(); i++) {
        in_histogram -= frequencies_[i];
        if (range.low <= common_[i].position && common_[i].position <= range.high) {
            sum.all += frequencies_[i];
            sum.timed += common_[i].timed ? frequencies_[i] : 0;
        }
    }
    if (bounds_.size() > 1) {
        // Only uuids can lack a time, and only then does the present matter.
        const Id128 now =
            UuidV7Kind::highest(to_instant(GetCurrentStatementStartTimestamp()).unix_ms());
        const Share part = TimeHistogram(bounds_, now.high).between(range.low, range.high);
        sum = {sum.all + part.all * in_histogram, sum.timed + part.timed * in_histogram};
    }
    return {std::clamp(sum.all, 0.0, 1.0), std::clamp(sum.timed, 0.0, 1.0)};
}

} // namespace uuidx
