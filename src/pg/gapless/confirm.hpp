// Counting the number of a row that has been written.
//
// The WHEN clauses of the guard's AFTER triggers do this. PostgreSQL evaluates such a clause as
// soon as the row is in, before it begins the next. A number counts as given only then, so a row
// that ON CONFLICT or another trigger skips leaves its number to the next.
#pragma once

#include "pg/gapless/counts.hpp"
#include "pg/gapless/source.hpp"

namespace uuidx::gapless {

// A guard at work on one leaf, for the length of a statement.
struct Writing {
    explicit Writing(const Guard &on_leaf)
        : guard(on_leaf), columns(on_leaf), source(source_of_rows(on_leaf)),
          counts(Counts::of(on_leaf)) {}

    const Guard &guard;
    const Columns columns;
    const Source source;
    Counts &counts;
};

// Counts the number of a row that was inserted, or of a draft that was updated, or raises an error.
// Returns whether the trigger must fire at the end of the statement, to check for a repeat.
bool confirm_number(const Writing &writing, std::optional<int64> number, SeriesKey key);

} // namespace uuidx::gapless
