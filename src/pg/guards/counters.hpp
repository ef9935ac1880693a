// The counters of gapless numbers, as one transaction sees them.
//
// A series' first use in a transaction locks its row of the counter table. From then on it is
// counted in memory, and written back once, before the commit: a row that is updated for every
// number would grow a chain of versions that each later update has to walk.
#pragma once

#include "pg/guards/calls.hpp"

namespace uuidx::guards {

// Each takes a row of the counter table's shape, of which it reads the series.

// Locks the series, and returns the last number given in it, or 0.
int64 last_number(const Guard &guard, TupleDesc shape, const LedgerRow &row);

// Counts on from this number, unless the series is past it. That takes no lock before the commit,
// so the workers of a subscription can copy tables side by side.
void count_up_to(const Guard &guard, TupleDesc shape, const LedgerRow &row, int64 number);

// The row that an update has come to, and may move to another partition with its number.
struct Updating {
    HeapTuple row; // of the counter table's shape, in TopTransactionContext
    CommandId command;
    bool deleted; // from its old partition
};

Updating &updating(const Guard &guard, TupleDesc shape, int trigger_depth);

// For when the counter table has been emptied.
void forget_counters(const Guard &guard);

// These raise an error unless a column of that type can hold the numbers, or be part of a series.
void check_number_type(Oid type);
void check_series_type(Oid type);

} // namespace uuidx::guards
