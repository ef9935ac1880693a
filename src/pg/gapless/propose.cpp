// The guard's trigger function. Before a row is written, it proposes the next number of the row's
// series, and keeps an update from changing a number. confirm.hpp counts the number as given.
#include "pg/gapless/confirm.hpp"
#include "pg/gapless/moves.hpp"
#include "pg/gapless/repeats.hpp"
#include "pg/gapless/restart.hpp"
#include "pg/gapless/row_reader.hpp"
#include "pg/gapless/shortcut.hpp"

namespace uuidx::gapless {
namespace {

// The work of the row triggers on one leaf, for the length of a statement.
class Numbering : Writing {
public:
    Numbering(const Guard &on_leaf, Relation leaf) : Writing(on_leaf), read(on_leaf, leaf) {}

    HeapTuple before_insert(const TriggerData &data) const;
    HeapTuple before_update(const TriggerData &data) const;
    void after_update(SlotRow old_row, SlotRow new_row) const;

    // Stands in for the WHEN clauses of the AFTER INSERT and AFTER UPDATE triggers.
    static Datum when_written(ExprState *clause, ExprContext *rows, bool *is_null);

private:
    Series *series_of(SlotRow row) const {
        return counts.series.find_or_add(read.series(row).data());
    }
    HeapTuple with_number(const TriggerData &data, std::optional<int64> number) const;
    std::optional<int64> number_for_update(SlotRow new_row) const;
    int64 next_number(Series *series) const;
    [[noreturn]] void report_change() const;
    [[noreturn]] void report_numbered_draft() const;

    const RowReader read;
};

// The row that a BEFORE trigger is shown, with this number.
HeapTuple Numbering::with_number(const TriggerData &data, std::optional<int64> number) const {
    const bool updating = TRIGGER_FIRED_BY_UPDATE(data.tg_event);
    HeapTuple row = updating ? data.tg_newtuple : data.tg_trigtuple;
    if (read.number({updating ? data.tg_newslot : data.tg_trigslot, false}) == number)
        return row;
    int column = columns.number->varattno;
    Datum value = number ? from_number(*number, columns.number->vartype) : Datum{0};
    bool is_null = !number;
    return heap_modify_tuple_by_cols(row, RelationGetDescr(data.tg_relation), 1, &column, &value,
                                     &is_null);
}

// The number that an update asks for. In ON CONFLICT DO UPDATE, EXCLUDED has the number that we
// offered to the row that was not inserted. That stands for the NULL which the user wrote.
std::optional<int64> Numbering::number_for_update(SlotRow new_row) const {
    const std::optional<int64> number = read.number(new_row);
    const auto &[series, proposed, command] = counts.proposal;
    const bool is_ours = number == proposed && command == GetActiveSnapshot()->curcid &&
                         proposed > series->count.last && series == series_of(new_row);
    return is_ours ? std::nullopt : number;
}

int64 Numbering::next_number(Series *series) const {
    // Without the AFTER triggers, every row would get the same number.
    if (!guard.armed)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg(
                "cannot number a row of table \"%s\" while a trigger of guard \"%s\" is disabled",
                get_rel_name(guard.relation), guard.label));
    const int64 last = counts.lock(series, Purpose::give_number);
    return DatumGetInt64(DirectFunctionCall1(int8inc, Int64GetDatum(last)));
}

void Numbering::report_change() const {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot change the number or the series of a row in table \"%s\"",
                   get_rel_name(guard.relation)),
            errdetail("Column \"%s\" holds gapless numbers.", guards::subject_name(guard)));
}

void Numbering::report_numbered_draft() const {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot give a number to a draft in table \"%s\"", get_rel_name(guard.table)),
            errdetail("Column \"%s\" gets its number once column \"%s\" is set.",
                      guards::subject_name(guard),
                      get_attname(guard.relation, columns.once->varattno, false)));
}

HeapTuple Numbering::before_insert(const TriggerData &data) const {
    if (keeps_rows_as_they_are(source))
        return data.tg_trigtuple;
    const SlotRow row{data.tg_trigslot, false};
    std::optional<int64> number = read.number(row);
    const bool is_issued = read.is_issued(row);

    // Since before_update() saw a moving row, the user's DELETE and INSERT triggers have run. They
    // may have changed the row, or taken the number that it was offered.
    if (Move *move = counts.moves ? &Move::in_trigger(counts) : nullptr;
        move && move->is_under_way()) {
        if (!move->proposed()) {
            const Place origin = move->origin();
            if (series_of(row) != origin.series ||
                (number != origin.number && (number || !is_issued)))
                report_change();
            return with_number(data, origin.number);
        }
        if (number == move->proposed())
            number.reset();
        move->end();
    }

    // Leave alone a draft, and an issued row with a number of its own. Such a number is judged once
    // the row is in, because ON CONFLICT may yet skip the row.
    if (number.has_value() == is_issued)
        return with_number(data, number);

    Series *series = series_of(row);
    if (!number) {
        const int64 next = next_number(series);
        counts.proposal = {series, next, GetActiveSnapshot()->curcid};
        return with_number(data, next);
    }

    // A row whose "once" column was cleared after it was issued may come back with its number.
    if (!may_skip_numbers(source) && *number > counts.lock(series, Purpose::read_count))
        report_numbered_draft();
    return data.tg_trigtuple;
}

HeapTuple Numbering::before_update(const TriggerData &data) const {
    const SlotRow old_row{data.tg_trigslot, true}, new_row{data.tg_newslot, false};
    const std::optional<int64> number = number_for_update(new_row);
    const bool may_move = guard.relation != guard.table;
    if (read.is_draft(old_row)) {
        if (keeps_rows_as_they_are(source) || number.has_value() == read.is_issued(new_row))
            return with_number(data, number);
        if (number)
            report_numbered_draft();
        const int64 next = next_number(series_of(new_row));
        if (may_move)
            Move::in_trigger(counts).begin(data, {series_of(old_row), std::nullopt}, next);
        return with_number(data, next);
    }

    // Frameworks write back the NULL that they inserted, so NULL stands for the row's own number.
    const std::optional<int64> old_number = read.number(old_row);
    if ((number && number != old_number) || !read.have_same_series(old_row, new_row))
        report_change();
    if (may_move)
        Move::in_trigger(counts).begin(data, {series_of(old_row), old_number});
    return with_number(data, old_number);
}

// Checks an update once more as it was stored. A user's BEFORE trigger can fire after ours, if its
// name is so long that no name sorts after it.
void Numbering::after_update(SlotRow old_row, SlotRow new_row) const {
    if (!read.is_draft(old_row) &&
        (read.number(old_row) != read.number(new_row) || !read.have_same_series(old_row, new_row)))
        report_change();
}

Datum Numbering::when_written(ExprState *clause, ExprContext *rows, bool *is_null) {
    const auto &self = *static_cast<const Numbering *>(clause->evalfunc_private);
    const SlotRow old_row{rows->ecxt_innertuple, true}, row{rows->ecxt_outertuple, true};
    *is_null = false;
    if (!old_row.slot || self.read.is_draft(old_row))
        return BoolGetDatum(
            confirm_number(self, self.read.number(row), self.read.series(row).data()));
    self.after_update(old_row, row);
    return BoolGetDatum(false);
}

// Null while a restore has yet to complete the guard.
const Numbering *numbering_for(FunctionCallInfo fcinfo, const TriggerData &data) {
    FmgrInfo *info = fcinfo->flinfo;
    if (!info->fn_extra)
        if (const Guard *guard = guards::triggering_guard(fcinfo)) {
            MemoryContext per_row = MemoryContextSwitchTo(info->fn_mcxt);
            info->fn_extra = new (palloc(sizeof(Numbering))) Numbering(*guard, data.tg_relation);
            MemoryContextSwitchTo(per_row);
            if (TRIGGER_FIRED_BEFORE(data.tg_event))
                replace_when_clause(data, Numbering::when_written, info->fn_extra);
        }
    return static_cast<Numbering *>(info->fn_extra);
}

} // namespace
} // namespace uuidx::gapless

using namespace uuidx;
using namespace uuidx::gapless;

SQL_FUNCTION(uuidx_gapless) {
    const TriggerData &data = *guards::trigger_data(fcinfo);
    const TriggerEvent event = data.tg_event;
    if (!TRIGGER_FIRED_FOR_ROW(event)) {
        if (const Guard *guard = guards::triggering_guard(fcinfo))
            if (TRIGGER_FIRED_BY_TRUNCATE(event) && TRIGGER_FIRED_AFTER(event))
                restart_series_if_asked(*guard);
        return Datum{0};
    }

    const bool updating = TRIGGER_FIRED_BY_UPDATE(event);
    const Numbering *numbering =
        TRIGGER_FIRED_BY_DELETE(event) ? nullptr : numbering_for(fcinfo, data);
    if (!numbering)
        return PointerGetDatum(updating ? data.tg_newtuple : data.tg_trigtuple);
    if (TRIGGER_FIRED_BEFORE(event))
        return PointerGetDatum(updating ? numbering->before_update(data)
                                        : numbering->before_insert(data));

    if (updating)
        numbering->after_update({data.tg_trigslot, true}, {data.tg_newslot, true});
    check_returned_numbers();
    return Datum{0};
}
