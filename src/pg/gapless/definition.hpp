// The columns of a gapless guard and of its counter table. README.md explains the design.
#pragma once

#include "pg/gapless/series.hpp"
#include "pg/guards/storage.hpp"

namespace uuidx::gapless {

using guards::Guard;

// The form of a guard whose last subject is its "once" column.
constexpr const char *once_form = "once";

// A guard's subjects by what they are for.
struct Columns {
    explicit Columns(const Guard &guard);

    Var *number;
    std::span<Var *const> per;
    Var *once; // null if every row is numbered when it is inserted
};

// The number column and the "per" columns, as a new list.
List *number_and_series(const Guard &guard);

bool is_number_type(Oid type);
std::optional<int64> to_number(NullableDatum datum, Oid type);

// Raises an error if the number is out of the type's range.
Datum from_number(int64 number, Oid type);

guards::LedgerLayout counter_layout(const Guard &guard);

// A series as a key of the counter table.
class CounterKey {
public:
    explicit CounterKey(const Series &series);
    guards::Values values() const { return {datums_.data(), nulls_.data()}; }

private:
    std::array<Datum, INDEX_MAX_KEYS> datums_;
    std::array<bool, INDEX_MAX_KEYS> nulls_;
};

// The series that a key of the counter table stands for.
SeriesKeyBuffer series_of_counter(const Guard &guard, guards::Values key);

} // namespace uuidx::gapless
