#include "pg/gapless/rows.hpp"

extern "C" {
#include "storage/bufmgr.h"
}

namespace uuidx::gapless {
namespace {

using guards::Selection;

// A condition that lets an index which leaves out the drafts serve.
List *has_number(const Columns &columns) {
    NullTest *test = makeNode(NullTest);
    test->arg = reinterpret_cast<Expr *>(columns.number);
    test->nulltesttype = IS_NOT_NULL;
    test->location = -1;
    return list_make1(test);
}

// `row` has the values of number_and_series().
void visit_row(const Columns &columns, guards::Values row, NumberVisitor visit) {
    const int64 number =
        to_number({row.datums[0], row.is_null(0)}, columns.number->vartype).value_or(0);
    if (number <= 0)
        return;
    SeriesKeyBuffer series;
    for (int i = 0; i < int(columns.per.size()); i++)
        series[i] = {row.datums[i + 1], row.is_null(i + 1)};
    visit(series.data(), number);
}

// Looking a number up costs about as much as reading a page.
bool is_quicker_to_look_up(const Selection &selection, int64 lookups) {
    if (lookups == 1)
        return true;
    // An index on the series alone would have each lookup read a whole series.
    if (!selection.is_indexed() || !list_member_int(selection.index_columns, 0))
        return false;
    if (guards::uses_sql())
        return lookups <= 100; // the table has no pages to count
    Relation leaf = table_open(selection.leaf, NoLock);
    const BlockNumber pages = RelationGetNumberOfBlocks(leaf);
    table_close(leaf, NoLock);
    return lookups <= pages;
}

} // namespace

void scan_numbers(const Guard &guard, Oid leaf, Snapshot snapshot, NumberVisitor visit) {
    const Guard *on_leaf = guards::guard_on(leaf, guard);
    if (!on_leaf)
        return;
    guards::require_whole(*on_leaf);
    const Columns columns(*on_leaf);
    Selection::make(*on_leaf, number_and_series(*on_leaf))
        ->scan(snapshot, [&](const guards::Row &row) { visit_row(columns, row.values, visit); });
}

void find_numbers(const Guard &guard, Oid leaf, const NumberSet &wanted, Snapshot snapshot,
                  NumberVisitor visit) {
    const Guard *on_leaf = guards::guard_on(leaf, guard);
    if (!on_leaf)
        return;
    guards::require_whole(*on_leaf);
    const Columns columns(*on_leaf);
    const Selection &selection =
        *Selection::make(*on_leaf, number_and_series(*on_leaf), has_number(columns));
    if (!is_quicker_to_look_up(selection, wanted.size()))
        return scan_numbers(guard, leaf, snapshot, visit);

    wanted.for_each([&](const Series *series, int64 number) {
        std::array<Datum, INDEX_MAX_KEYS> datums{from_number(number, columns.number->vartype)};
        std::array<bool, INDEX_MAX_KEYS> nulls{};
        for (size_t i = 0; i < columns.per.size(); i++) {
            datums[i + 1] = series->key[i].value;
            nulls[i + 1] = series->key[i].isnull;
        }
        selection.find({datums.data(), nulls.data()}, snapshot,
                       [&](const guards::Row &row) { visit_row(columns, row.values, visit); });
    });
}

} // namespace uuidx::gapless
