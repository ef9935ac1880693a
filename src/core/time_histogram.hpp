// Estimates the fraction of a column's rows that lie between two ids, from the planner's histogram.
//
// A uuid column can mix version 7 UUIDs with others. An id that contains a time is called "timed".
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace uuidx {

// The leading 64 bits of an id, which hold all of its time.
using Position = uint64_t;

// One bound of the histogram.
struct Sample {
    Position position;
    bool timed; // false for a UUID of another version, whose place says nothing about time
};

// Fractions of the histogram's rows: all those in a range, and those in it that are timed.
struct Share {
    double all = 0;
    double timed = 0;
};

// A "bin" is the range between two neighbouring bounds, and every bin holds the same number of
// rows. There must be at least two bounds.
class TimeHistogram {
public:
    constexpr TimeHistogram(std::span<const Sample> bounds, Position now)
        : bounds_(bounds), now_(now) {}

    // Both ends are inclusive.
    constexpr Share between(Position low, Position high) const {
        const auto overlap = [&](Position from, Position to) {
            if (low > high || high < from || low > to)
                return 0.0;
            if (low <= from && to <= high)
                return 1.0;
            return ratio(std::min(to, high) - std::max(from, low), to - from);
        };

        Share sum;
        const size_t bins = bounds_.size() - 1;
        for (size_t bin = 0; bin < bins; bin++) {
            if (at(bin + 1) < low || at(bin) > high)
                continue;
            const Run run = timed_run(bin);
            const double timed = run.weight * overlap(run.from, run.to);
            sum.timed += timed;
            sum.all += timed + (1 - run.weight) * overlap(at(bin), at(bin + 1));
        }
        return {sum.all / static_cast<double>(bins), sum.timed / static_cast<double>(bins)};
    }

private:
    // The part of a bin in which its timed rows lie. `weight` is their fraction of the bin's rows.
    struct Run {
        Position from, to;
        double weight;
    };

    // Random UUIDs spread over all positions, while years of timed ids cover only a ten-thousandth
    // of them. So if just one of a bin's bounds is timed, the bin's timed rows lie close to that
    // bound. We assume that they are as dense there as in the adjoining bin, and that none is in
    // the future.
    constexpr Run timed_run(size_t bin) const {
        const Position from = at(bin), to = at(bin + 1);
        if (timed(bin) && timed(bin + 1))
            return {from, to, 1};
        if (timed(bin) && bin > 0 && timed(bin - 1)) {
            const Position width = from - at(bin - 1);
            const Position reach = std::min({width, to - from, now_ > from ? now_ - from : width});
            return {from, from + reach, ratio(reach, width)};
        }
        if (timed(bin + 1) && bin + 2 < bounds_.size() && timed(bin + 2)) {
            const Position width = at(bin + 2) - to;
            const Position reach = std::min(width / 2, to - from);
            return {to - reach, to, ratio(reach, width)};
        }
        return {from, to, (timed(bin) + timed(bin + 1)) / 2.0};
    }

    static constexpr double ratio(Position part, Position whole) {
        return whole ? static_cast<double>(part) / static_cast<double>(whole) : 0;
    }

    constexpr Position at(size_t i) const { return bounds_[i].position; }
    constexpr bool timed(size_t i) const { return bounds_[i].timed; }

    std::span<const Sample> bounds_;
    Position now_;
};

} // namespace uuidx
