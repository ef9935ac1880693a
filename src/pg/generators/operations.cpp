// What an administrator does with the generators: look at them, and move them on.
#include "pg/postgres.hpp"

#include "pg/clock.hpp"
#include "pg/generators/mark.hpp"
#include "pg/generators/node.hpp"

extern "C" {
#include "catalog/pg_authid.h"
#include "funcapi.h"
#include "tcop/utility.h"
#include "utils/acl.h"
}

using namespace uuidx;

SQL_FUNCTION(uuidx_status) {
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);

    const NodeNumber node = configured_node();
    const DatabaseState &state = database_state();
    const int64_t mark_ms = mark::read();
    // The next statement that makes an id will skip to a foreign mark, so show that as a lead.
    const int64_t pending_skip_ms = mark::is_foreign(state, mark_ms) ? mark_ms : 0;

    const auto add_row = [&](const char *generator, int64_t last_ms, bool durable) {
        Interval ahead{};
        ahead.time = std::max<int64_t>(last_ms - wall_clock().unix_ms(), 0) * 1000;
        Datum values[] = {CStringGetTextDatum(generator), Int32GetDatum(node.number),
                          CStringGetTextDatum(node.source), IntervalPGetDatum(&ahead),
                          TimestampTzGetDatum(from_unix_ms(mark_ms))};
        bool nulls[] = {false, !durable, !durable, false, !durable || mark_ms == 0};
        tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
    };
    add_row("uuid_v7", server_uuid_clock().last_ms(), false);
    add_row("ulid", server_uuid_clock().last_ms(), false);
    add_row("snowflake", std::max(state.snowflakes.last_ms(), pending_skip_ms), true);
    add_row("unique_rowid", std::max(state.rowids.last_ms(), pending_skip_ms), true);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_advance) {
    if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("must be owner of the database to call uuidx_advance()"));
    PreventCommandIfReadOnly("uuidx_advance()");

    constexpr auto end_ms = static_cast<int64_t>(SnowflakeLayout::default_epoch_ms +
                                                 BigintClock<SnowflakeLayout>::span_ms);
    const TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
    const int64_t floor_ms = to_instant(time).unix_ms() + 1;
    if (TIMESTAMP_NOT_FINITE(time) || floor_ms >= end_ms)
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("time is out of range for uuidx_advance()"),
                errdetail("It must be finite and before %s, where snowflakes end.",
                          timestamptz_to_str(from_unix_ms(end_ms - 1))));

    mark::advance(database_state(), floor_ms);
    PG_RETURN_VOID();
}
