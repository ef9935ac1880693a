// The generators' hot paths: read the clock, move a word in shared memory, pack the id.
#include "pg/postgres.hpp"

#include "pg/clock.hpp"
#include "pg/generators/mark.hpp"
#include "pg/generators/node.hpp"
#include "pg/generators/shared.hpp"
#include "pg/generators/subscriptions.hpp"
#include "pg/random.hpp"
#include "pg/types/uuid_datum.hpp"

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

// What needs checking only once for each place in a statement that makes ids.
[[gnu::noinline]] DatabaseState &begin_statement(const char *function) {
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);

    // Sessions reload the configuration between statements. A session that has not reloaded yet
    // uses the number that the others have moved on to.
    DatabaseState &state = database_state();
    const NodeNumber node = configured_node();
    if (state.node != node.number && (state.node < 0 || !ConfigReloadPending))
        state.node = node.number;
    if (node.is_derived())
        refuse_subscribed_tables();

    mark::check(state);
    return state;
}

template <typename Layout>
int64_t next_bigint(FunctionCallInfo fcinfo, const char *function,
                    BigintClock<Layout> DatabaseState::*clock,
                    int64_t epoch_ms = Layout::default_epoch_ms) {
    if (!fcinfo->flinfo->fn_extra) [[unlikely]]
        fcinfo->flinfo->fn_extra = &begin_statement(function);
    DatabaseState &state = *static_cast<DatabaseState *>(fcinfo->flinfo->fn_extra);

    for (;;) {
        const auto [outcome, value] =
            (state.*clock)
                .next({wall_clock(), state.node, epoch_ms, mark::limit(state)}, monotonic_us);
        switch (outcome) {
        case Attempt::made:
            return value;
        case Attempt::needs_mark:
            mark::renew(state, value);
            break;
        case Attempt::too_fast:
            pg_usleep(value);
            break;
        case Attempt::out_of_range:
            report_out_of_range(function);
        }
        CHECK_FOR_INTERRUPTS();
    }
}

} // namespace
} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_uuid_v7) {
    static UuidClock *clock;
    if (!clock) [[unlikely]]
        clock = &server_uuid_clock();

    const UuidClock::Tick tick = clock->tick([] { return wall_clock(); });
    if (!tick.stamp) [[unlikely]]
        report_out_of_range("a UUID or ULID");
    if (tick.stepped_back_ms) [[unlikely]]
        ereport(
            LOG,
            errmsg("the clock went back by %.3f seconds",
                   static_cast<double>(tick.stepped_back_ms) / 1000),
            errdetail(
                "New UUIDs and ULIDs follow the clock, and sort before those made just before the step."));
    return id128_to_datum(UuidClock::id_of(tick.stamp, random_word()));
}

SQL_FUNCTION(uuidx_snowflake) {
    const int64_t epoch_ms = PG_NARGS() ? PG_GETARG_INT64(0) : SnowflakeLayout::default_epoch_ms;
    PG_RETURN_INT64(next_bigint(fcinfo, "snowflake()", &DatabaseState::snowflakes, epoch_ms));
}

SQL_FUNCTION(uuidx_unique_rowid) {
    PG_RETURN_INT64(next_bigint(fcinfo, "unique_rowid()", &DatabaseState::rowids));
}

SQL_FUNCTION(uuidx_unordered_unique_rowid) {
    PG_RETURN_INT64(
        scatter_rowid(next_bigint(fcinfo, "unordered_unique_rowid()", &DatabaseState::rowids)));
}
