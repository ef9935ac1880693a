#include "pg/gapless/definition.hpp"

extern "C" {
#include "catalog/pg_type.h"
}

namespace uuidx::gapless {
namespace {

bool has_once(const Guard &guard) {
    return guard.form && strcmp(guard.form, once_form) == 0;
}

// Whether uuidx_add_gapless could have chosen these subjects. An owner can write triggers by hand.
bool makes_sense(const Guard &guard) {
    const int per_count = list_length(guard.subjects) - 1 - has_once(guard);
    const std::span subjects = items<Var>(guard.subjects);
    return per_count >= 0 && per_count <= max_series_columns &&
           std::all_of(
               subjects.begin(), subjects.end(),
               [](const Var *column) { return IsA(column, Var) && column->varattno > 0; }) &&
           is_number_type(subjects[0]->vartype);
}

} // namespace

Columns::Columns(const Guard &guard) {
    const std::span subjects = items<Var>(guard.subjects);
    number = subjects.front();
    once = has_once(guard) ? subjects.back() : nullptr;
    per = subjects.subspan(1, subjects.size() - (once ? 2 : 1));
}

List *number_and_series(const Guard &guard) {
    return list_truncate(list_copy(guard.subjects), list_length(guard.subjects) - has_once(guard));
}

bool is_number_type(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

std::optional<int64> to_number(NullableDatum datum, Oid type) {
    Assert(is_number_type(type));
    if (datum.isnull)
        return std::nullopt;
    return type == INT2OID   ? DatumGetInt16(datum.value)
           : type == INT4OID ? DatumGetInt32(datum.value)
                             : DatumGetInt64(datum.value);
}

Datum from_number(int64 number, Oid type) {
    Assert(is_number_type(type));
    const Datum value = Int64GetDatum(number);
    return type == INT2OID   ? DirectFunctionCall1(int82, value)
           : type == INT4OID ? DirectFunctionCall1(int84, value)
                             : value;
}

// The counter table has the count, a column that is always true, and the "per" columns. The second
// gives the table a key even where there is only one series. The key is all but the count, in
// reverse order. Users' dumps hold this layout.
guards::LedgerLayout counter_layout(const Guard &guard) {
    if (!makes_sense(guard))
        return {};
    guards::LedgerLayout layout{.columns = NIL, .key = NIL, .value = 0, .key_has_nulls = true};
    const auto add_column = [&](const char *name, Oid type, Oid collation) {
        if (layout.columns)
            layout.key = lcons_int(list_length(layout.columns), layout.key);
        layout.columns =
            lappend(layout.columns, allocate(guards::LedgerColumn{name, type, collation}));
    };
    const auto name_of = [&](const Var *column) {
        return get_attname(guard.relation, column->varattno, true);
    };

    const Columns columns(guard);
    add_column(name_of(columns.number), INT8OID, InvalidOid);
    add_column("uuidx_series", BOOLOID, InvalidOid);
    for (const Var *column : columns.per)
        add_column(name_of(column), getBaseType(column->vartype), column->varcollid);
    return layout;
}

CounterKey::CounterKey(const Series &series) {
    const size_t count = series.type->columns().size();
    for (size_t i = 0; i < count; i++) {
        datums_[i] = series.key[count - 1 - i].value;
        nulls_[i] = series.key[count - 1 - i].isnull;
    }
    datums_[count] = BoolGetDatum(true);
    nulls_[count] = false;
}

SeriesKeyBuffer series_of_counter(const Guard &guard, guards::Values key) {
    const int count = guard.shape.key_count - 1;
    SeriesKeyBuffer series;
    for (int i = 0; i < count; i++)
        series[count - 1 - i] = {key.datums[i], key.is_null(i)};
    return series;
}

} // namespace uuidx::gapless
