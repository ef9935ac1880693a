// The planner's statistics on a column of uuid, ulid or objectid.
#pragma once

#include "pg/postgres.hpp"

#include "core/time_histogram.hpp"

extern "C" {
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
}

namespace uuidx::planner {

struct Range {
    Position low = 0;
    Position high = UINT64_MAX;
};

class IdColumn {
public:
    // `variable` describes `id`, has statistics, and outlives this object.
    IdColumn(PlannerInfo *root, VariableStatData *variable, const Var *id);

    // The range that a clause confines the column to, if it is a bound whose value is known.
    std::optional<Range> range_of(Expr *clause);

    // Whether we can do better than PostgreSQL with such a range.
    bool can_interpolate(Range range) const;

    // As fractions of all the rows.
    Share share(Range range) const;
    float4 nulls() const;

    // Whether every id in the statistics has a time.
    bool is_all_timed() const;

private:
    Sample sample(Datum id) const;
    std::span<Sample> samples(const AttStatsSlot &slot) const;
    void refresh_end(Sample &end, Sample neighbour, bool upper);

    PlannerInfo *root_;
    VariableStatData *variable_;
    const Var *id_;
    Oid type_;
    std::span<Sample> bounds_, common_;
    float4 *frequencies_; // of common_
    std::array<bool, 2> refreshed_{};
};

} // namespace uuidx::planner
