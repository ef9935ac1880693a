// The generators' hot paths: read the clock, move a word in shared memory, pack the id.
#include "pg/generators/generators.hpp"

#include "pg/clock.hpp"
#include "pg/generators/mark.hpp"
#include "pg/generators/node.hpp"
#include "pg/generators/result_buffer.hpp"
#include "pg/generators/shared.hpp"
#include "pg/generators/standby.hpp"
#include "pg/generators/subscriptions.hpp"
#include "pg/horizon/holds.hpp"
#include "pg/random.hpp"

extern "C" {
#include "postmaster/interrupt.h"
#include "tcop/utility.h"
}

namespace uuidx {
namespace {

[[noreturn]] void report_out_of_range(const char *function) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("time is out of range for %s", function),
            errdetail("The clock reads %s.", timestamptz_to_str(GetCurrentTimestamp())),
            errhint("Check the clock, any epoch that you gave, and uuidx_status()."));
    pg_unreachable();
}

// When another backend made the last id, the clock's cache line is on its core. Asking for the line
// first lets it travel while we read the time. On x86-64 the builtin would fetch it for reading.
void prefetch_for_writing(const void *address) {
#ifdef __x86_64__
    asm volatile("prefetchw %0" : : "m"(*static_cast<const char *>(address)));
#else
    __builtin_prefetch(address, 1);
#endif
}

// The checks that a snowflake or rowid needs only once for each call site in a statement.
[[gnu::noinline]] DatabaseState &begin_statement(const char *function) {
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);

    // All sessions use the node number in shared memory, so that a change reaches them together. A
    // session that has yet to reload the configuration must not put its outdated number back.
    DatabaseState &state = database_state();
    const NodeNumber node = configured_node();
    if (state.node != node.number && (state.node < 0 || !ConfigReloadPending))
        state.node = node.number;
    if (node.is_derived())
        refuse_subscribed_tables();

    mark::check(state);
    return state;
}

DatabaseState &statement_state(FunctionCallInfo fcinfo, const char *function) {
    if (!fcinfo->flinfo->fn_extra) [[unlikely]]
        fcinfo->flinfo->fn_extra = &begin_statement(function);
    return *static_cast<DatabaseState *>(fcinfo->flinfo->fn_extra);
}

// Makes a snowflake or rowid, after any wait for the mark, a standby or the format's rate.
template <typename Layout>
int64_t next_bigint(DatabaseState &state, BigintClock<Layout> &clock, const char *function,
                    int64_t epoch_ms) {
    prefetch_for_writing(&clock);
    Instant now = wall_clock();
    for (;;) {
        const auto [outcome, value] =
            clock.next({now, state.node, epoch_ms, state.durable_mark}, monotonic_us);
        switch (outcome) {
        case Attempt::made:
            if (standby::commits_wait() && clock.last_ms() >= mark::replicated_mark) [[unlikely]]
                mark::replicate(state);
            return value;
        case Attempt::needs_mark:
            // We keep our reading of the clock. After a slow flush a new one would be past the
            // mark.
            mark::renew(state, value);
            break;
        case Attempt::too_fast:
            pg_usleep(value);
            now = wall_clock();
            break;
        case Attempt::out_of_range:
            report_out_of_range(function);
        }
        CHECK_FOR_INTERRUPTS();
    }
}

int64_t next_rowid(FunctionCallInfo fcinfo, const char *function) {
    DatabaseState &state = statement_state(fcinfo, function);
    return next_bigint(state, state.rowids, function, RowidLayout::default_epoch_ms);
}

// Set by next_stamp(), which a transaction calls before its first UUID.
UuidClock *uuid_clock;

[[gnu::cold]] void log_step_back(uint64_t ms) {
    ereport(
        LOG, errmsg("the clock went back by %.3f seconds", static_cast<double>(ms) / 1000),
        errdetail(
            "New UUIDs and ULIDs follow the clock, and sort before those made just before the step."));
}

[[gnu::always_inline]] inline uint64_t tick_uuid_clock() {
    prefetch_for_writing(uuid_clock);
    const UuidClock::Tick tick = uuid_clock->tick([] { return wall_clock(); });
    if (!tick.stamp) [[unlikely]]
        report_out_of_range("a UUID or ULID");
    if (tick.stepped_back_ms) [[unlikely]]
        log_step_back(tick.stepped_back_ms);
    return tick.stamp;
}

} // namespace

[[gnu::noinline]] uint64_t next_stamp() {
    uuid_clock = &server_uuid_clock();
    return tick_uuid_clock();
}

} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_uuid_v7) {
    // The hold must be in place before the id is made, so its floor is a stamp of its own.
    if (!horizon::is_held[horizon::uuids]) [[unlikely]]
        horizon::hold(horizon::uuids, next_stamp());
    const uint64_t stamp = tick_uuid_clock();
    pg_uuid_t *result = ResultBuffer::allocate(fcinfo->flinfo);
    UuidClock::id_of(stamp, random_word()).store(result->data);
    PG_RETURN_UUID_P(result);
}

SQL_FUNCTION(uuidx_snowflake) {
    DatabaseState &state = statement_state(fcinfo, "snowflake()");
    if (!horizon::is_held[horizon::snowflakes]) [[unlikely]]
        horizon::hold(horizon::snowflakes, state.snowflakes.floor());
    const int64_t epoch_ms = PG_NARGS() ? PG_GETARG_INT64(0) : SnowflakeLayout::default_epoch_ms;
    PG_RETURN_INT64(next_bigint(state, state.snowflakes, "snowflake()", epoch_ms));
}

SQL_FUNCTION(uuidx_unique_rowid) {
    PG_RETURN_INT64(next_rowid(fcinfo, "unique_rowid()"));
}

SQL_FUNCTION(uuidx_unordered_unique_rowid) {
    PG_RETURN_INT64(scatter_rowid(next_rowid(fcinfo, "unordered_unique_rowid()")));
}
