// The rule that keeps snowflakes and rowids rising, whatever the clock does.
//
// A Layout (snowflake.hpp, rowid.hpp) divides an id into a time, a node number and a counter. A
// "tick" is the unit of that time. When a tick's counter is used up, the next id "borrows" the next
// tick, even though the clock has not reached it. The "mark" is a time, kept on disk by the caller,
// that no id may reach; after a restart, ids go on from there.
//
// The state is the last id, as it would be with an epoch of 1970. So callers with different epochs
// can share the state, and no caller can move it by choosing an epoch. The state holds the node
// number too: a change of node starts a new tick, in the same atomic step that makes the id.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/bytes.hpp"
#include "core/instant.hpp"

namespace uuidx {

// The first Unix millisecond that no id or mark may have. It falls in the year 2109.
constexpr int64_t end_of_marks_ms = int64_t{1} << 42;

// How far a burst may run ahead of the clock before it is held to the format's rate.
constexpr int64_t max_borrowed_ms = 1000;

// The result of BigintClock::next(): an id, or the reason why none was made. The state has changed
// only if the outcome is `made`.
struct Attempt {
    enum Outcome {
        made,         // value is the id
        needs_mark,   // value is the Unix millisecond that the mark must pass
        too_fast,     // value is the microseconds to wait
        out_of_range, // the id's time does not fit the format
    };
    Outcome outcome;
    int64_t value;
};

template <typename Layout>
class BigintClock {
public:
    struct Request {
        Instant now;
        int node;
        int64_t epoch_ms;
        int64_t mark_ms; // ids stay below it
    };

    // Tries to make the next id. Calls monotonic_us() only if the id would borrow a new
    // millisecond.
    template <typename Monotonic>
    Attempt next(const Request &request, Monotonic monotonic_us) {
        const int64_t now = request.now.seconds * 1000 * Layout::ticks_per_ms +
                            request.now.nanoseconds / (1'000'000 / Layout::ticks_per_ms);
        const uint64_t node = static_cast<uint64_t>(request.node) << Layout::node_shift;

        uint64_t last = last_.load(std::memory_order_relaxed);
        for (;;) {
            const auto last_tick = static_cast<int64_t>(last >> Layout::tick_shift);
            const bool same_tick = last_tick >= now && (last & node_mask) == node &&
                                   (last & counter_mask) != counter_mask;
            const int64_t tick = same_tick ? last_tick : std::max(now, last_tick + 1);
            const int64_t ms = tick / Layout::ticks_per_ms;

            const uint64_t ms_in_epoch = static_cast<uint64_t>(ms) - request.epoch_ms;
            if (ms_in_epoch >= span_ms || ms >= end_of_marks_ms) [[unlikely]]
                return {Attempt::out_of_range, 0};
            if (ms >= request.mark_ms) [[unlikely]]
                return {Attempt::needs_mark, ms};
            if (!same_tick && tick > now && tick % Layout::ticks_per_ms == 0) [[unlikely]] {
                if (const int64_t wait = borrow(ms - request.now.unix_ms(), monotonic_us()))
                    return {Attempt::too_fast, wait};
            }

            const uint64_t id = same_tick
                                    ? last + (uint64_t{1} << Layout::counter_shift)
                                    : static_cast<uint64_t>(tick) << Layout::tick_shift | node;
            if (last_.compare_exchange_strong(last, id)) [[likely]]
                return {Attempt::made, static_cast<int64_t>(id - start_of(request.epoch_ms))};
        }
    }

    // Ensures that every later id has a time of at least `unix_ms`.
    void raise(int64_t unix_ms) {
        if (unix_ms <= 0)
            return;
        const uint64_t floor = start_of(unix_ms) - 1;
        uint64_t last = last_.load();
        while (last < floor && !last_.compare_exchange_weak(last, floor)) {
        }
    }

    // Returns a number that is above every id made so far, and not above any later id. Like the
    // state, it has an epoch of 1970.
    uint64_t floor() const { return last_.load() + 1; }

    // Converts a result of floor() to an id with the given epoch. If the format cannot hold that
    // time, returns the lowest or highest id.
    static constexpr int64_t nearest_id(uint64_t floor, int64_t epoch_ms) {
        const auto ms = static_cast<int64_t>(floor >> Layout::tick_shift) / Layout::ticks_per_ms;
        if (ms < epoch_ms)
            return 0;
        if (static_cast<uint64_t>(ms) - epoch_ms >= span_ms)
            return INT64_MAX;
        return static_cast<int64_t>(floor - start_of(epoch_ms));
    }

    // The Unix millisecond of the newest id, or zero if there is none yet.
    int64_t last_ms() const {
        return static_cast<int64_t>(last_.load() >> Layout::tick_shift) / Layout::ticks_per_ms;
    }

    // How many whole milliseconds after its epoch the format can hold.
    static constexpr uint64_t span_ms = (uint64_t{1} << Layout::tick_bits) / Layout::ticks_per_ms;

private:
    static constexpr uint64_t node_mask = low_mask(Layout::node_bits) << Layout::node_shift;
    static constexpr uint64_t counter_mask = low_mask(Layout::counter_bits)
                                             << Layout::counter_shift;

    static constexpr uint64_t start_of(int64_t unix_ms) {
        return static_cast<uint64_t>(unix_ms) * Layout::ticks_per_ms << Layout::tick_shift;
    }

    // Asks to borrow a millisecond. Returns zero if that is allowed, or else the microseconds to
    // wait.
    //
    // Once ids are max_borrowed_ms ahead of the wall clock, one millisecond may be borrowed for
    // each millisecond that passes. We measure that on the monotonic clock, so that ids do not
    // stall when the wall clock has been set back.
    int64_t borrow(int64_t ahead_ms, int64_t now_us) {
        const int64_t wait = borrowed_at_us_.load() + 1000 - now_us;
        if (ahead_ms >= max_borrowed_ms && wait > 0)
            return wait;
        borrowed_at_us_.store(now_us);
        return 0;
    }

    std::atomic<uint64_t> last_{0};
    std::atomic<int64_t> borrowed_at_us_{0};
};

} // namespace uuidx
