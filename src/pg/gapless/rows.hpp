// Reading the numbers that a guarded table holds.
#pragma once

#include "pg/gapless/definition.hpp"
#include "pg/gapless/number_set.hpp"

namespace uuidx::gapless {

using NumberVisitor = guards::Callback<void(SeriesKey series, int64 number)>;

// Visits each row of the leaf that has a positive number. The caller has locked the leaf.
void scan_numbers(const Guard &guard, Oid leaf, Snapshot snapshot, NumberVisitor visit);

// The same for the rows whose numbers are wanted, by an index where that is quicker. It may visit
// other rows too, but none twice.
void find_numbers(const Guard &guard, Oid leaf, const NumberSet &wanted, Snapshot snapshot,
                  NumberVisitor visit);

} // namespace uuidx::gapless
