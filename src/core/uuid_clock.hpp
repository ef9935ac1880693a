// The rule that keeps new UUIDs and ULIDs in order, and the layout of their bits.
//
// A "stamp" is an id's time: 48 bits of Unix milliseconds and 16 bits of the millisecond's
// fraction. Each id gets a greater stamp than the last. So the fraction doubles as a counter:
// adding one moves the time by 15 ns, which is less than it takes to make an id.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/bytes.hpp"
#include "core/instant.hpp"

namespace uuidx {

class UuidClock {
public:
    static constexpr int fraction_bits = 16;

    // How far the clock may be behind the last stamp before we give up the order and follow the
    // clock. We promise 60 s. The extra 100 ms allow for stamps that had counted ahead of the
    // clock.
    static constexpr uint64_t tolerance = uint64_t{60'100} << fraction_bits;

    struct Tick {
        uint64_t stamp;           // zero if the clock is outside the format
        uint64_t stepped_back_ms; // nonzero for the one caller that gave up the order
    };

    // `time` must be one that a UUIDv7 can hold.
    static constexpr uint64_t stamp_of(Instant time) {
        return (static_cast<uint64_t>(time.seconds) * 1000 << fraction_bits) +
               (uint64_t{time.nanoseconds} << fraction_bits) / 1'000'000;
    }

    // The version 7 UUID of a stamp, filled up with 58 random bits.
    static constexpr Id128 id_of(uint64_t stamp, uint64_t random) {
        return {(stamp & ~low_mask(16)) | 0x7000 | (stamp >> 4 & 0xfff),
                uint64_t{0b10} << 62 | (stamp & 0xf) << 58 | (random & low_mask(58))};
    }

    // Takes the next stamp: max(clock, last + 1), or just the clock if it has stepped back by
    // `tolerance` or more.
    template <typename Clock>
    Tick tick(Clock clock) {
        uint64_t now = read(clock);
        uint64_t last = last_.load(std::memory_order_relaxed);
        for (;;) {
            Tick next{now, 0};
            if (now <= last) [[unlikely]] {
                // Our reading may be far behind only because this process was paused after taking
                // it. Read the clock again, now that `last` is loaded, to tell such a pause from a
                // real step back.
                if (last - now >= tolerance)
                    now = read(clock);
                if (now == 0)
                    return {};
                const bool stepped_back = now < last && last - now >= tolerance;
                next = stepped_back ? Tick{now, (last - now) >> fraction_bits}
                                    : Tick{std::max(now, last + 1), 0};
            }
            if (last_.compare_exchange_weak(last, next.stamp)) [[likely]]
                return next;
        }
    }

    // The Unix millisecond of the newest id, or zero if there is none yet.
    int64_t last_ms() const { return static_cast<int64_t>(last_.load() >> fraction_bits); }

private:
    // Reads the clock as a stamp. Returns zero if it is before 1970, or in or after the format's
    // last second.
    template <typename Clock>
    static uint64_t read(Clock clock) {
        const Instant time = clock();
        return static_cast<uint64_t>(time.seconds) < low_mask(48) / 1000 ? stamp_of(time) : 0;
    }

    std::atomic<uint64_t> last_{0};
};

} // namespace uuidx
