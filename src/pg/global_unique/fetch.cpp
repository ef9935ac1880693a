// uuidx_fetch returns what "WHERE id = value" does. Where the registry is sure to agree with that,
// it reads just the partition that the claim names; otherwise it runs that very query.
#include "pg/global_unique/lookup.hpp"
#include "pg/global_unique/notes.hpp"
#include "pg/global_unique/registry.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/query.hpp"

extern "C" {
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/tstoreReceiver.h"
#include "funcapi.h"
#include "parser/parse_coerce.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/numeric.h"
#include "utils/partcache.h"
#include "utils/rls.h"
#include "utils/syscache.h"
#include "utils/tuplestore.h"
}

namespace uuidx::guards {

// What DDL has done to a guard lately.
struct History {
    uint64 generation;    // as of which this holds
    TransactionId oldest; // for snapshots that have no lower xmin
    bool sees_all_writes; // whether the triggers of all partitions are enabled
    List *writers;        // the recent transactions that have changed it
};

namespace {

struct Value {
    Oid type;
    Datum datum;
};

std::optional<int64> as_integer(Value value) {
    return value.type == INT2OID   ? std::optional<int64>(DatumGetInt16(value.datum))
           : value.type == INT4OID ? std::optional<int64>(DatumGetInt32(value.datum))
           : value.type == INT8OID ? std::optional<int64>(DatumGetInt64(value.datum))
                                   : std::nullopt;
}

// Converts the value where that cannot change what it equals. A literal or a driver's parameter
// arrives as text, and a small number as an integer.
Value convert(Value value, Oid type) {
    value.type = getBaseType(value.type);
    if (value.type == TEXTOID && type != TEXTOID) {
        Oid input, parameter;
        getTypeInputInfo(type, &input, &parameter);
        return {type, OidInputFunctionCall(input, TextDatumGetCString(value.datum), parameter, -1)};
    }
    if (value.type == VARCHAROID && type == TEXTOID)
        return {type, value.datum};
    if (const std::optional<int64> number = as_integer(value)) {
        if (type == NUMERICOID)
            return {type, NumericGetDatum(int64_to_numeric(*number))};
        if (const Value same{type, Int64GetDatum(*number)}; as_integer(same) == number)
            return same;
    }
    return value;
}

// Reads the catalog rows that DDL writes when it brings rows under the guard or refills its
// registry.
const History *read_history(const Guard &guard) {
    History history{guard_generation(), TransactionXmin, true, NIL};
    const auto add = [&](TransactionId xid) {
        // YugabyteDB's catalog rows have no xmin. There a query confirms each miss.
        if (!uses_sql() && !TransactionIdPrecedes(xid, TransactionXmin))
            history.writers = list_append_unique_oid(history.writers, xid);
    };
    add(HeapTupleHeaderGetXmin(
        SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(guard.ledger))->t_data));
    scan_constraints(guard.ledger,
                     [&](HeapTuple tuple, auto &) { add(HeapTupleHeaderGetXmin(tuple->t_data)); });
    for (const ListCell &member : cells(find_all_inheritors(guard.table, NoLock, nullptr))) {
        const Guard *on_member = guard_on(member.oid_value, guard);
        history.sees_all_writes &= on_member && on_member->armed;
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard, member.oid_value)))
            add(trigger->xmin);
        // A query leaves out a partition that is being detached, or not, by its snapshot.
        scan_catalog(
            InheritsRelationId, InheritsParentIndexId,
            {{Anum_pg_inherits_inhparent, member.oid_value}}, [&](HeapTuple tuple, TupleDesc) {
                history.sees_all_writes &=
                    !reinterpret_cast<Form_pg_inherits>(GETSTRUCT(tuple))->inhdetachpending;
            });
    }
    MemoryContext caller = MemoryContextSwitchTo(guard.memory);
    history.writers = list_copy(history.writers);
    const History *kept = allocate(history);
    MemoryContextSwitchTo(caller);
    return kept;
}

// Whether each row that the snapshot sees has a claim that it sees too. DDL is not hidden from
// older snapshots: they see the partitions of today, but the claims of their own time.
bool claims_suffice(const Guard &guard, Snapshot snapshot) {
    const History *&history = key_of(guard).history;
    if (!history || history->generation != guard_generation() ||
        TransactionIdPrecedes(snapshot->xmin, history->oldest)) {
        const History *fresh = read_history(guard);
        if (history) {
            list_free(history->writers);
            pfree(const_cast<History *>(history));
        }
        history = fresh;
    }
    const std::span writers = cells(history->writers);
    return history->sees_all_writes && !has_pending_notes() &&
           std::none_of(writers.begin(), writers.end(), [&](const ListCell &xid) {
               return TransactionIdIsCurrentTransactionId(xid.oid_value) ||
                      XidInMVCCSnapshot(xid.oid_value, snapshot);
           });
}

// Under row security, even the lock on a partition would tell of a row that is hidden.
bool may_read_all(Oid table) {
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
           check_enable_rls(table, InvalidOid, true) != RLS_ENABLED;
}

bool has_virtual_column(TupleDesc shape) {
    for (int i = 0; i < shape->natts; i++)
        if (const char kind = TupleDescAttr(shape, i)->attgenerated;
            kind && kind != ATTRIBUTE_GENERATED_STORED)
            return true;
    return false;
}

// Returns a partition's row, whose columns may be in another order than the table's.
void return_row(const ReturnSetInfo &result, TupleTableSlot *row, Oid leaf) {
    const int count = result.setDesc->natts;
    auto *values = static_cast<Datum *>(palloc0(sizeof(Datum) * count));
    auto *nulls = static_cast<bool *>(palloc(sizeof(bool) * count));
    for (int i = 0; i < count; i++) {
        const Form_pg_attribute column = TupleDescAttr(result.setDesc, i);
        nulls[i] = column->attisdropped;
        if (!nulls[i])
            values[i] = slot_getattr(row, get_attnum(leaf, NameStr(column->attname)), &nulls[i]);
    }
    tuplestore_putvalues(result.setResult, result.setDesc, values, nulls);
}

// Returns how many rows it has returned.
uint64 return_query(const ReturnSetInfo &result, const char *sql, Value value) {
    SPIExecuteOptions options{};
    options.params = makeParamList(1);
    options.params->params[0] = {value.datum, !OidIsValid(value.type), PARAM_FLAG_CONST,
                                 OidIsValid(value.type) ? value.type : BOOLOID};
    options.read_only = true;
    options.dest = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(options.dest, result.setResult,
                                    result.econtext->ecxt_per_query_memory, false, result.setDesc,
                                    "the table's row type has changed");
    SPI_connect();
    if (SPI_execute_extended(sql, &options) < 0)
        elog(ERROR, "could not run \"%s\"", sql);
    const uint64 count = SPI_processed;
    SPI_finish();
    options.dest->rDestroy(options.dest);
    return count;
}

// Returns false if the registry does not tell.
bool fetch_by_claim(const Guard &guard, const ReturnSetInfo &result, const char *sql, Value value) {
    Snapshot snapshot = GetActiveSnapshot();
    if (!may_read_all(guard.table) || has_virtual_column(result.setDesc) ||
        !claims_suffice(guard, snapshot))
        return false;
    const Oid leaf = claimed_place(guard, value.datum, snapshot);
    const Guard *on_leaf = lock_leaf(guard, leaf, AccessShareLock);
    // On the SQL path, no event trigger has claimed the rows of an attached partition.
    if (!on_leaf)
        return !is_anywhere(leaf) && !uses_sql();

    if (uses_sql()) {
        // The planner prunes by these bounds.
        const Expr *bounds = get_partition_qual_relid(leaf);
        return bounds &&
               return_query(result, psprintf("%s AND %s", sql, sql_expression(leaf, "t", bounds)),
                            value) > 0;
    }
    key_selection(*on_leaf)->find({&value.datum, nullptr}, snapshot,
                                  [&](const Row &row) { return_row(result, row.slot, leaf); });
    return true;
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_fetch) {
    const Guard &guard = guard_for_lookup(fcinfo, AccessShareLock);
    auto &result = *reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    InitMaterializedSRF(fcinfo, 0);

    // Even without a value it is the query that refuses a role, whether or not the id exists.
    const char *table = sql_name(guard.table),
               *column = quote_identifier(NameStr(*PG_GETARG_NAME(1)));
    if (PG_ARGISNULL(2)) {
        return_query(result, psprintf("SELECT * FROM %s WHERE false", table), {});
        return 0;
    }
    const Oid type = key_of(guard).parts[0].type;
    const Value value = convert({get_fn_expr_argtype(fcinfo->flinfo, 2), PG_GETARG_DATUM(2)}, type);
    const char *sql =
        psprintf("SELECT * FROM %s AS t WHERE %s", table,
                 value.type == type ? sql_equals(column, type, "$1") : psprintf("%s = $1", column));
    if (value.type != type || !fetch_by_claim(guard, result, sql, value))
        return_query(result, sql, value);
    return 0;
}
