// The planner's statistics on a column of uuid, ulid or objectid.
#include "pg/planner/id_column.hpp"

#include <utility>

#include "core/id_time.hpp"
#include "pg/clock.hpp"
#include "pg/planner/expressions.hpp"
#include "pg/types/uuid_datum.hpp"
#ifndef UUIDX_YUGABYTE
#include "pg/table_access.hpp"
#endif

extern "C" {
#include "access/htup_details.h"
#include "access/itup.h"
#include "access/relscan.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace uuidx::planner {
namespace {

// The lowest or highest id in an index that starts with the column. It may be that of a row that
// was deleted a moment ago or is not committed yet, which does an estimate no harm.
std::optional<Datum> read_end(PlannerInfo *root, const RelOptInfo *rel, const Var *id, bool upper) {
#ifndef UUIDX_YUGABYTE
    const RangeTblEntry *entry = root->simple_rte_array[rel->relid];
    for (const ListCell &cell : cells(entry->inh ? NIL : rel->indexlist)) {
        const IndexOptInfo *info = lfirst_node(IndexOptInfo, &cell);
        if (info->relam != BTREE_AM_OID || info->indpred || info->hypothetical ||
            info->indexkeys[0] != id->varattno || info->opfamily[0] != family_of(id->vartype))
            continue;

        Relation table = table_open(entry->relid, NoLock);
        Relation index = index_open(info->indexoid, NoLock);
        ScanKeyData not_null;
        ScanKeyEntryInitialize(&not_null, SK_ISNULL | SK_SEARCHNOTNULL, 1, InvalidStrategy,
                               InvalidOid, InvalidOid, InvalidOid, Datum{0});
        IndexScanDesc scan = begin_index_scan(table, index, SnapshotAny, {&not_null, 1});
        scan->xs_want_itup = true; // takes effect at a rescan
        index_rescan(scan, &not_null, 1, nullptr, 0);

        std::optional<Datum> end;
        bool is_null;
        if (index_getnext_tid(scan, upper != info->reverse_sort[0] ? BackwardScanDirection
                                                                   : ForwardScanDirection))
            end = index_getattr(CopyIndexTuple(scan->xs_itup), 1, scan->xs_itupdesc, &is_null);
        index_endscan(scan);
        index_close(index, NoLock);
        table_close(table, NoLock);
        return end;
    }
#endif
    return std::nullopt;
}

} // namespace

IdColumn::IdColumn(PlannerInfo *root, VariableStatData *variable, const Var *id)
    : root_(root), variable_(variable), id_(id), type_(getBaseType(id->vartype)) {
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

std::optional<Range> IdColumn::range_of(Expr *clause) {
    if (!is_opclause(clause) || !equal(as_column(as_expr(get_leftop(clause))), id_))
        return std::nullopt;
    const int strategy = get_op_opfamily_strategy(castNode(OpExpr, clause)->opno, family_of(type_));
    if (strategy == InvalidStrategy || strategy == BTEqualStrategyNumber)
        return std::nullopt;
    const auto *bound =
        reinterpret_cast<Const *>(estimate_expression_value(root_, get_rightop(clause)));
    if (!IsA(bound, Const) || bound->constisnull)
        return std::nullopt;

    // The newest rows are the most asked for, and the likeliest to be missing from the statistics.
    // Like PostgreSQL, read the column's true end from an index when a bound falls near it.
    const Position position = sample(bound->constvalue).position;
    if (const size_t size = bounds_.size(); size > 1) {
        if (position >= bounds_[size - 2].position)
            refresh_end(bounds_[size - 1], bounds_[size - 2], true);
        if (position <= bounds_[1].position)
            refresh_end(bounds_[0], bounds_[1], false);
    }
    return strategy > BTEqualStrategyNumber ? Range{.low = position} : Range{.high = position};
}

void IdColumn::refresh_end(Sample &end, Sample neighbour, bool upper) {
    if (std::exchange(refreshed_[upper], true))
        return;
    if (const auto id = read_end(root_, variable_->rel, id_, upper))
        end = sample(*id);

    // Whole bins may have been deleted since, but the bounds have to stay in order.
    if (upper == (end.position < neighbour.position))
        end = neighbour;
}

// Beyond the histogram there is nothing to interpolate, and PostgreSQL knows how far to trust it.
// It also does better among ids that share their leading bits, as a burst of ObjectIds does.
bool IdColumn::can_interpolate(Range range) const {
    const Position bound = range.low ? range.low : range.high;
    const auto above = std::partition_point(
        bounds_.begin(), bounds_.end(), [bound](Sample sample) { return sample.position < bound; });
    return above != bounds_.begin() && above != bounds_.end() && above->position != bound;
}

bool IdColumn::is_all_timed() const {
    const auto is_timed = [](Sample sample) { return sample.timed; };
    return std::all_of(bounds_.begin(), bounds_.end(), is_timed) &&
           std::all_of(common_.begin(), common_.end(), is_timed);
}

float4 IdColumn::nulls() const {
    return reinterpret_cast<Form_pg_statistic>(GETSTRUCT(variable_->statsTuple))->stanullfrac;
}

Share IdColumn::share(Range range) const {
    double in_histogram = 1 - nulls();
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

} // namespace uuidx::planner
