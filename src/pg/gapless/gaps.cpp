// uuidx_gaps(): the numbers that were given and that no row has.
#include "pg/gapless/counts.hpp"
#include "pg/gapless/gapless.hpp"
#include "pg/gapless/rows.hpp"
#include "pg/guards/preconditions.hpp"

extern "C" {
#include "catalog/objectaddress.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/tuplestore.h"
}

namespace uuidx::gapless {
namespace {

// Refuses a caller who could not select the number and the series of every row.
void require_reader(const Guard &guard) {
    const Oid table = guard.table;
    if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        for (const Var *column : items<Var>(number_and_series(guard)))
            if (pg_attribute_aclcheck(table, column->varattno, GetUserId(), ACL_SELECT) !=
                ACLCHECK_OK)
                aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
    if (check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("cannot list the gaps of table \"%s\" under row-level security",
                       get_rel_name(table)),
                errhint("Use a role to which the table's policies do not apply."));
}

// Writes the function's result, in which a series is jsonb_build_object(name, value, ...).
class GapWriter {
public:
    GapWriter(const Guard &guard, const ReturnSetInfo &result) : result_(result) {
        per_gap_ = AllocSetContextCreate(CurrentMemoryContext, "uuidx gap", ALLOCSET_SMALL_SIZES);
        List *arguments = NIL;
        const std::span per = Columns(guard).per;
        call_ = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(2 * per.size())));
        for (Var *column : per) {
            const Datum name =
                CStringGetTextDatum(get_attname(guard.table, column->varattno, false));
            call_->args[list_length(arguments)] = {name, false};
            arguments = lappend(arguments, makeConst(TEXTOID, -1, 0, -1, name, false, false));
            arguments = lappend(arguments, column);
        }
        fmgr_info(arguments ? F_JSONB_BUILD_OBJECT_ANY : F_JSONB_BUILD_OBJECT_, &function_);
        function_.fn_expr = reinterpret_cast<Node *>(makeFuncExpr(
            function_.fn_oid, JSONBOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
        InitFunctionCallInfoData(*call_, &function_, short(list_length(arguments)), InvalidOid,
                                 nullptr, nullptr);
    }

    void write(const Series &series, int64 first, int64 last) {
        MemoryContext caller = MemoryContextSwitchTo(per_gap_);
        for (int i = 0; i < call_->nargs / 2; i++)
            call_->args[2 * i + 1] = series.key[i];
        std::array values{FunctionCallInvoke(call_), Int64GetDatum(first), Int64GetDatum(last)};
        std::array<bool, values.size()> nulls{};
        tuplestore_putvalues(result_.setResult, result_.setDesc, values.data(), nulls.data());
        MemoryContextSwitchTo(caller);
        MemoryContextReset(per_gap_);
    }

private:
    const ReturnSetInfo &result_;
    FmgrInfo function_;
    FunctionCallInfo call_;
    MemoryContext per_gap_;
};

// One snapshot must serve for the counts and the rows. A transaction that has taken numbers has
// seen the latest counts, whatever its isolation level, so it needs the latest rows too.
Snapshot push_snapshot(const Guard &guard) {
    Counts *counts = Counts::existing(guard);
    if (counts && counts->series.all()) {
        counts->store();
        return guards::push_latest_snapshot();
    }
    PushActiveSnapshot(GetTransactionSnapshot());
    return GetActiveSnapshot();
}

// The numbers that rows have. Each series also gets its count + 1, so that a gap at its end shows.
NumberSet numbers_in_use(const Guard &guard, SeriesSet *all_series) {
    LockRelationOid(guard.ledger, AccessShareLock);
    List *leaves = guards::leaves_of(guard.table, AccessShareLock);
    Snapshot snapshot = push_snapshot(guard);
    NumberSet numbers;
    guards::Ledger{guard}.scan(snapshot, [&](guards::Values key, const guards::Entry &entry) {
        Series *series = all_series->find_or_add(series_of_counter(guard, key).data());
        series->count.last = std::clamp<int64>(DatumGetInt64(entry.value), 0, PG_INT64_MAX - 1);
        numbers.add(series, series->count.last + 1);
    });
    for (const ListCell &leaf : cells(leaves))
        scan_numbers(guard, leaf.oid_value, snapshot, [&](SeriesKey key, int64 number) {
            if (Series *series = all_series->find(key); series && number <= series->count.last)
                numbers.add(series, number);
        });
    PopActiveSnapshot();
    return numbers;
}

} // namespace
} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

SQL_FUNCTION(uuidx_gaps) {
    guards::require_arguments(fcinfo);
    LockRelationOid(PG_GETARG_OID(0), AccessShareLock);
    const Guard &guard =
        guards::named_guard(guard_kind, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
    guards::require_whole(guard);
    require_reader(guard);

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    GapWriter writer(guard, *reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo));
    SeriesSet all_series(Columns(guard).per);
    const Series *current = nullptr;
    int64 expected = 1;
    numbers_in_use(guard, &all_series).for_each([&](const Series *series, int64 number) {
        if (series != current)
            expected = 1;
        current = series;
        if (number > expected)
            writer.write(*series, expected, number - 1);
        expected = std::min(number, series->count.last) + 1;
    });
    return 0;
}
