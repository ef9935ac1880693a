// The generators' state in shared memory. All of it can be lost: UUIDs then start from the clock,
// snowflakes and rowids from the durable mark.
#pragma once

#include "pg/postgres.hpp"

#include "core/bigint_clock.hpp"
#include "core/rowid.hpp"
#include "core/snowflake.hpp"
#include "core/uuid_clock.hpp"

namespace uuidx {

// A lock inside std::atomic would be private to each process.
static_assert(std::atomic<uint64_t>::is_always_lock_free);

// What the snowflakes and rowids of one database need. It fills one cache line.
struct alignas(64) DatabaseState {
    BigintClock<SnowflakeLayout> snowflakes;
    BigintClock<RowidLayout> rowids;

    // See mark.cpp, which changes these under its lock. Times are Unix milliseconds.
    std::atomic<int64_t> durable_mark{0}; // is on disk: ids may be made below it
    std::atomic<int64_t> known_mark{0};   // should be in the sequence
    int64_t skipped_to = 0;               // the last time that the generators had to skip to

    std::atomic<int> node{-1}; // the node number, or -1 before the first id
    Oid database = InvalidOid;
};

// Each finds or creates the state at its first call in a session.
UuidClock &server_uuid_clock();
DatabaseState &database_state();

// Whether a backend with the library of 0.1.0 set up the state.
bool shared_state_is_from_0_1_0();

} // namespace uuidx
