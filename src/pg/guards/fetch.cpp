// Fetching a row by its id alone. The registry supplies the partition keys, and the planner prunes.
#include "pg/guards/registry.hpp"
#include "pg/guards/setup.hpp"

extern "C" {
#include "executor/tstoreReceiver.h"
#include "funcapi.h"
#include "nodes/params.h"
#include "parser/parse_coerce.h"
#include "storage/lmgr.h"
#include "tcop/dest.h"
#include "utils/acl.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

// A literal or a driver's parameter arrives as text, and a small number as an integer.
Datum convert(Datum value, Oid from, Oid to) {
    if (IsBinaryCoercible(from, to))
        return value;
    Oid output, input, input_parameter;
    bool is_varlena;
    getTypeOutputInfo(from, &output, &is_varlena);
    getTypeInputInfo(to, &input, &input_parameter);
    return OidInputFunctionCall(input, OidOutputFunctionCall(output, value), input_parameter, -1);
}

// The claim as the calling query's snapshot has it, which is how that will see the row.
HeapTuple read_claim(const Registry &registry, Datum id) {
    return as_owner(registry.guard.ledger, [&] {
        Oid type = TupleDescAttr(registry.shape, Registry::id_column - 1)->atttypid;
        const char *sql =
            psprintf("SELECT * FROM ONLY %s WHERE %s", sql_name(registry.guard.ledger),
                     sql_equals(registry.sql_id(), type, "$1"));
        if (SPI_execute_with_args(sql, 1, &type, &id, nullptr, true, 1) != SPI_OK_SELECT)
            elog(ERROR, "could not run \"%s\"", sql);
        return SPI_processed ? SPI_tuptable->vals[0] : nullptr;
    });
}

// The condition that picks the claim's row, with a parameter for each of the claim's columns.
const char *sql_condition(const Registry &registry, HeapTuple claim, ParamListInfo parameters) {
    Relation table = table_open(registry.guard.table, NoLock);
    const std::span subjects = cells(subjects_of(table, registry.guard.label()));
    if (int(subjects.size()) + 1 != registry.shape->natts)
        report_altered_ledger();

    const char *condition = "true";
    ParamExternData *next = parameters->params;
    for (int i = 0; i < registry.shape->natts; i++) {
        ParamExternData &parameter = *next++;
        parameter.ptype = TupleDescAttr(registry.shape, i)->atttypid;
        parameter.pflags = PARAM_FLAG_CONST;
        parameter.value = heap_getattr(claim, i + 1, registry.shape, &parameter.isnull);
        if (i + 1 == Registry::partition_column ||
            !OidIsValid(lookup_type_cache(parameter.ptype, TYPECACHE_EQ_OPR)->eq_opr))
            continue;
        const char *subject = psprintf("(%s)", sql_subject(table, subjects[std::max(i - 1, 0)]));
        condition = psprintf("%s AND %s", condition,
                             parameter.isnull
                                 ? psprintf("%s IS NULL", subject)
                                 : sql_equals(subject, parameter.ptype, psprintf("$%d", i + 1)));
    }
    table_close(table, NoLock);
    return condition;
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_fetch) {
    const Oid row_type = get_fn_expr_argtype(fcinfo->flinfo, 0);
    const Oid table = get_typ_typrelid(row_type);
    if (!OidIsValid(table) || PG_ARGISNULL(1))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("uuidx_fetch needs a table's row type and the name of a column"),
                errhint("Call it as uuidx_fetch(NULL::customers, 'id', value)."));
    LockRelationOid(table, AccessShareLock);
    const Guard guard = named_guard(global_unique, table, NameStr(*PG_GETARG_NAME(1)));
    require_ledger(guard);
    const Registry registry = Registry::open(guard, AccessShareLock);

    InitMaterializedSRF(fcinfo, 0);
    auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    DestReceiver *receiver = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(receiver, result->setResult,
                                    result->econtext->ecxt_per_query_memory, false, result->setDesc,
                                    "the table's row type has changed");

    SPI_connect();
    HeapTuple claim = nullptr;
    if (!PG_ARGISNULL(2))
        claim =
            read_claim(registry, convert(PG_GETARG_DATUM(2), get_fn_expr_argtype(fcinfo->flinfo, 2),
                                         TupleDescAttr(registry.shape, 0)->atttypid));

    // The caller runs this one, and does so even without a claim: whether it is refused must not
    // tell whether the id exists.
    SPIExecuteOptions options{};
    options.params = claim ? makeParamList(registry.shape->natts) : nullptr;
    options.read_only = true;
    options.dest = receiver;
    const char *sql = psprintf("SELECT * FROM %s WHERE %s", sql_name(table),
                               claim ? sql_condition(registry, claim, options.params) : "false");
    if (SPI_execute_extended(sql, &options) < 0)
        elog(ERROR, "could not run \"%s\"", sql);
    SPI_finish();
    registry.close();
    return 0;
}
