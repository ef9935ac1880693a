#include "pg/run_as_owner.hpp"

extern "C" {
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/syscache.h"
}

namespace uuidx {
namespace {

// Leaves the result in SPI_tuptable.
void execute(Oid relation, const char *sql, bool read_only) {
    require_owner(relation);
    const int status = as_owner(relation, [&] {
        // The SQL is the caller's, so FORCE ROW LEVEL SECURITY must go on applying to it.
        Oid owner;
        int context;
        GetUserIdAndSecContext(&owner, &context);
        SetUserIdAndSecContext(owner, context & ~SECURITY_NOFORCE_RLS);
        return SPI_execute(sql, read_only, 0);
    });
    if (status < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(status));
}

} // namespace

void run_as_owner(Oid relation, const char *command) {
    SPI_connect();
    execute(relation, command, false);
    SPI_finish();
}

SQL_FUNCTION(uuidx_query_as_owner) {
    const Oid relation = PG_GETARG_OID(0);
    const auto exists = [&] { return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relation)); };
    if (!exists())
        PG_RETURN_NULL();
    require_owner(relation);
    LockRelationOid(relation, AccessShareLock);
    if (!exists())
        PG_RETURN_NULL();

    SPI_connect();
    execute(relation, text_to_cstring(PG_GETARG_TEXT_PP(1)), true);
    const char *value = nullptr;
    if (SPI_tuptable && SPI_processed > 0)
        value = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
    const Datum result = value ? SPI_datumTransfer(CStringGetTextDatum(value), false, -1) : 0;
    fcinfo->isnull = !value;
    SPI_finish();
    return result;
}

} // namespace uuidx
