// Returned numbers: a row may come with a number that was given before, if no other row has it.
#pragma once

#include "pg/gapless/counts.hpp"

namespace uuidx::gapless {

// Notes that a row has just been written with a returned number. The caller has locked the series.
void note_returned_number(Counts &counts, Series *series, int64 number);

// Raises an error if two rows have one of the numbers that were noted in this subtransaction. All
// of them together take at most one reading of the table. The commit checks any that are left.
void check_returned_numbers();

// Counts the rows of leaves that the triggers have not watched, or raises an error if one of their
// numbers is on two rows of the table.
void admit_rows(const Guard &guard, List *leaves);

} // namespace uuidx::gapless
