// uuidx_inspect(): what a pasted id may be.
#include "pg/compat.hpp"

#include "core/inspect.hpp"
#include "pg/clock.hpp"
#include "pg/types/id_text.hpp"

extern "C" {
#include "access/xact.h"
#include "funcapi.h"
}

using namespace uuidx;

SQL_FUNCTION(uuidx_inspect) {
    // Without MAT_SRF_USE_EXPECTED_DESC, each call would build the row type again, in memory that
    // is not freed until the query ends.
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    const Instant now = to_instant(GetCurrentStatementStartTimestamp());

    inspect(text_view(PG_GETARG_DATUM(0)), now, [result](const Reading &reading) {
        Datum values[] = {CStringGetTextDatum(reading.kind),
                          Int32GetDatum(reading.version.value_or(0)),
                          TimestampTzGetDatum(from_unix_ms(0) + reading.unix_us.value_or(0)),
                          Int64GetDatum(reading.node.value_or(0))};
        bool nulls[] = {false, !reading.version, !reading.unix_us, !reading.node};
        tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
    });
    PG_RETURN_VOID();
}
