// Which transactions hold the horizon back.
//
// Terms. A *position* is a value of one of the generators' two clocks: a stamp of UuidClock, or a
// snowflake with an epoch of 1970. A *floor* is a position that no id made afterwards is below. A
// transaction's *hold* is a floor for each clock, taken before its first id from that clock. The
// horizon is the lowest of a new floor and the holds of the transactions that a snapshot cannot
// see.
//
// A hold is in one of three places, which board.hpp lays out, and only moves down this list:
//
// 1. The slot of the backend that runs the transaction.
// 2. The watch list, if the transaction outlasts that backend's part in it: it was prepared, or the
//    backend is a parallel worker. Nobody tells us when it ends, so readers find that out.
// 3. The ring, once it has ended. Snapshots from before its commit still need the hold.
//
// A hold is written to its new place before it leaves the old one, and a reader looks in the same
// order, so the reader finds it at least once.
//
// The race with a first id: the writer stores its hold and then moves the clock, and the reader
// takes its floor from the clock and then loads the holds. All four steps are sequentially
// consistent. So if the reader misses the hold, the id was made after the reader's floor.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "utils/snapshot.h"
}

namespace uuidx::horizon {

enum Clock { uuids, snowflakes, clock_count };

// The floor of a transaction that has made no id, and of one whose ids we know nothing about.
constexpr uint64_t no_floor = UINT64_MAX;
constexpr uint64_t unknown_floor = 0;

// Whether the current transaction has its hold on each clock.
inline std::array<bool, clock_count> is_held;

#ifdef UUIDX_YUGABYTE
inline void hold(Clock clock, uint64_t) {
    is_held[clock] = true;
}
#else
// Holds the horizon at that floor until the current transaction has ended.
void hold(Clock clock, uint64_t floor);

// The lowest floor of this database's transactions that the snapshot cannot see.
uint64_t lowest_hold(Clock clock, Snapshot snapshot);
#endif

} // namespace uuidx::horizon
