#include "pg/gapless/confirm.hpp"

#include "pg/gapless/gapless.hpp"
#include "pg/gapless/moves.hpp"
#include "pg/gapless/repeats.hpp"
#include "pg/guards/calls.hpp"

extern "C" {
#include "replication/logicalworker.h"
}

namespace uuidx::gapless {
namespace {

[[noreturn]] void report_wrong_number(const Guard &guard) {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("value for column \"%s\" of table \"%s\" is not the next number of its series",
                   guards::subject_name(guard), get_rel_name(guard.table)),
            errhint("Leave the column out. To load rows that have numbers, disable the table's "
                    "triggers and enable them again afterwards."));
}

// The relation's guard whose number and series are these arguments. Null if there is none, or if a
// restore has yet to complete it.
const Guard *guard_with_subjects(Oid relation, List *arguments) {
    for (const Guard *guard : items<Guard>(guards::guards_on(relation)))
        if (guard->kind == &guard_kind && guards::begin_write(*guard) &&
            guards::same_subjects(arguments, number_and_series(*guard)))
            return guard;
    return nullptr;
}

// For a WHEN clause's call f(tableoid, number, series...). Null if no guard is concerned.
const Writing *writing_for(FunctionCallInfo fcinfo) {
    FmgrInfo *info = fcinfo->flinfo;
    const Oid relation = PG_GETARG_OID(0);
    if (const auto *writing = static_cast<Writing *>(info->fn_extra);
        writing && writing->guard.relation == relation)
        return writing;

    List *arguments = guards::when_arguments(fcinfo);
    // For a foreign key's sake, a row's move is also shown to the parent's triggers, with no OID.
    const Guard *guard = OidIsValid(relation) ? guard_with_subjects(relation, arguments) : nullptr;
    if (!guard)
        return nullptr;
    info->fn_extra = new (MemoryContextAlloc(info->fn_mcxt, sizeof(Writing))) Writing(*guard);
    return static_cast<Writing *>(info->fn_extra);
}

std::optional<int64> number_argument(FunctionCallInfo fcinfo, const Writing &writing) {
    return to_number(fcinfo->args[1], writing.columns.number->vartype);
}

SeriesKey series_arguments(FunctionCallInfo fcinfo) {
    return &fcinfo->args[2];
}

} // namespace

bool confirm_number(const Writing &writing, std::optional<int64> number, SeriesKey key) {
    Counts &counts = writing.counts;
    // A row that has only moved to another partition brings no new number.
    if (counts.moves)
        if (Move &move = Move::in_when_clause(counts); move.is_under_way()) {
            const Place origin = move.origin();
            move.end();
            if (origin == Place{counts.series.find(key), number})
                return false;
        }

    const bool is_numbered = number > 0;
    const bool is_draft = !number && writing.columns.once;
    if (is_draft || (!is_numbered && keeps_rows_as_they_are(writing.source)))
        return false;
    if (!number || !is_numbered)
        report_wrong_number(writing.guard);

    Series *series = counts.series.find_or_add(key);
    if (writing.source != Source::table_copy) {
        const int64 last = counts.lock(series, Purpose::read_count);
        if (*number <= last) {
            note_returned_number(counts, series, *number);
            // A subscription makes a statement of each row, so it leaves the check to the commit.
            return !IsLogicalWorker();
        }
        if (*number - 1 != last && !may_skip_numbers(writing.source))
            report_wrong_number(writing.guard);
    }
    Assert(series->count.locked || writing.source == Source::table_copy);
    counts.raise(series, *number);
    // YugabyteDB has committed by the time that it calls the pre-commit callbacks.
    if (guards::uses_sql())
        counts.store(series);
    return false;
}

} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

SQL_FUNCTION(uuidx_count_number) {
    const Writing *writing = writing_for(fcinfo);
    PG_RETURN_BOOL(writing && confirm_number(*writing, number_argument(fcinfo, *writing),
                                             series_arguments(fcinfo)));
}

SQL_FUNCTION(uuidx_note_deleted_number) {
    if (const Writing *writing = writing_for(fcinfo); writing && writing->counts.moves)
        Move::in_when_clause(writing->counts)
            .note_deletion({writing->counts.series.find(series_arguments(fcinfo)),
                            number_argument(fcinfo, *writing)});
    PG_RETURN_BOOL(false);
}

// The triggers in a dump of 0.1.0 call these two, until the restore has rebuilt the guard.
SQL_FUNCTION(uuidx_confirm_number) {
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(uuidx_release_number) {
    PG_RETURN_BOOL(false);
}
