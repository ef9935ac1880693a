// The functions that the WHEN clauses of the guard's AFTER triggers call, as f(tableoid, number,
// series...).
//
// PostgreSQL evaluates such a clause as soon as the row has been written, before it begins the next
// row. A number counts as given only here, so a row that ON CONFLICT or another trigger skips
// leaves its number to the next.
#include "pg/gapless/moves.hpp"
#include "pg/gapless/repeats.hpp"
#include "pg/gapless/source.hpp"
#include "pg/guards/calls.hpp"

extern "C" {
#include "replication/logicalworker.h"
}

namespace uuidx::gapless {
namespace {

// The guard at work on one leaf, for the length of a statement.
struct Watch {
    const Guard &guard;
    Columns columns;
    Source source;
    Counts &counts;
};

// Null for a guard that a restore has yet to complete.
const Guard *guard_with_subjects(Oid relation, List *arguments) {
    for (const Guard *guard : items<Guard>(guards::guards_on(relation)))
        if (guard->kind == &guards::gapless && guards::begin_write(*guard) &&
            guards::same_subjects(arguments, number_and_series(*guard)))
            return guard;
    return nullptr;
}

// Null if the row is none of a guard's business.
const Watch *watch_for(FunctionCallInfo fcinfo) {
    FmgrInfo *info = fcinfo->flinfo;
    const Oid relation = PG_GETARG_OID(0);
    if (const auto *watch = static_cast<Watch *>(info->fn_extra);
        watch && watch->guard.relation == relation)
        return watch;

    List *arguments = guards::when_arguments(fcinfo);
    // For a foreign key's sake, a row's move is also shown to the parent's triggers, with no OID.
    const Guard *guard = OidIsValid(relation) ? guard_with_subjects(relation, arguments) : nullptr;
    if (!guard)
        return nullptr;
    info->fn_extra = new (MemoryContextAlloc(info->fn_mcxt, sizeof(Watch)))
        Watch{*guard, Columns(*guard), source_of_rows(*guard), Counts::of(*guard)};
    return static_cast<Watch *>(info->fn_extra);
}

std::optional<int64> number_argument(FunctionCallInfo fcinfo, const Watch &watch) {
    if (PG_ARGISNULL(1))
        return std::nullopt;
    return to_number(PG_GETARG_DATUM(1), watch.columns.number->vartype);
}

SeriesKey series_arguments(FunctionCallInfo fcinfo) {
    return &fcinfo->args[2];
}

[[noreturn]] void report_wrong_number(const Guard &guard) {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("value for column \"%s\" of table \"%s\" is not the next number of its series",
                   guards::subject_name(guard), get_rel_name(guard.table)),
            errhint("Leave the column out. To load rows that have numbers, disable the table's "
                    "triggers and enable them again afterwards."));
}

// Returns whether the number was given before, so that another row may have it.
bool count_number(const Watch &watch, Series *series, int64 number) {
    if (watch.source != Source::table_copy) {
        const int64 last = watch.counts.lock(series, Purpose::read_count);
        if (number <= last)
            return true;
        if (number - 1 != last && !may_skip_numbers(watch.source))
            report_wrong_number(watch.guard);
    }
    watch.counts.raise(series, number);
    // YugabyteDB has committed by the time that it calls the pre-commit callbacks.
    if (guards::uses_sql())
        watch.counts.store(series);
    return false;
}

} // namespace
} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

// Returns whether the trigger must fire at the end of the statement, to check for a repeat.
SQL_FUNCTION(uuidx_count_number) {
    const Watch *watch = watch_for(fcinfo);
    if (!watch)
        PG_RETURN_BOOL(false);
    const std::optional<int64> number = number_argument(fcinfo, *watch);
    const bool is_numbered = number > 0;
    if ((!number && watch->columns.once) || (!is_numbered && keeps_rows_as_they_are(watch->source)))
        PG_RETURN_BOOL(false);

    Series *series = watch->counts.series.find_or_add(series_arguments(fcinfo));
    if (watch->counts.moves)
        if (Move &move = Move::in_when_clause(watch->counts); move.is_under_way({series, number})) {
            move.end();
            PG_RETURN_BOOL(false);
        }
    if (!is_numbered)
        report_wrong_number(watch->guard);
    if (!count_number(*watch, series, *number))
        PG_RETURN_BOOL(false);

    note_returned_number(watch->counts, series, *number);
    // A subscription makes a statement of each row, so it leaves the check to the commit.
    PG_RETURN_BOOL(!IsLogicalWorker());
}

SQL_FUNCTION(uuidx_note_deleted_number) {
    if (const Watch *watch = watch_for(fcinfo); watch && watch->counts.moves)
        Move::in_when_clause(watch->counts)
            .note_deletion({watch->counts.series.find(series_arguments(fcinfo)),
                            number_argument(fcinfo, *watch)});
    PG_RETURN_BOOL(false);
}

// The triggers in a dump of 0.1.0 call these two, until the restore has rebuilt the guard.
SQL_FUNCTION(uuidx_confirm_number) {
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(uuidx_release_number) {
    PG_RETURN_BOOL(false);
}
