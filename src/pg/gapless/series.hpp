// A series is the rows of a table that agree in the guard's "per" columns. Its key is their values.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "nodes/primnodes.h"
#include "utils/hsearch.h"
#include "utils/typcache.h"
}

namespace uuidx::gapless {

// The counter table's index has one column more.
constexpr int max_series_columns = INDEX_MAX_KEYS - 1;

// One value for each "per" column.
using SeriesKey = const NullableDatum *;
using SeriesKeyBuffer = std::array<NullableDatum, max_series_columns>;

// Compares keys as the counter table's index does, so that 1.0 and 1.00 are one series.
class SeriesType {
public:
    struct Column {
        TypeCacheEntry *type;
        Oid collation;
    };

    explicit SeriesType(std::span<Var *const> per);

    std::span<const Column> columns() const { return columns_; }
    uint32 hash(SeriesKey key) const;
    bool equal(SeriesKey a, SeriesKey b) const;
    int compare(SeriesKey a, SeriesKey b) const;

    // The key as a message shows it: "(1, 2026)".
    const char *describe(SeriesKey key) const;

private:
    std::span<Column> columns_;
};

// Raises an error unless a column of that type can be part of a series.
void check_series_type(Oid type);

// What this transaction knows of a series' count.
struct Count {
    bool locked;
    int64 last;   // the last number given; until the series is locked, only a lower bound
    int64 stored; // what the counter table says, once the series is locked
    SubTransactionId changed_in; // the last subtransaction that saved this for a rollback
};

struct Series {
    const SeriesType *type;
    SeriesKey key;
    Count count;
};

// A set of series, in the memory context that was current when the set was made.
class SeriesSet {
public:
    explicit SeriesSet(std::span<Var *const> per) : type(per) {}

    Series *find(SeriesKey key);
    Series *find_or_add(SeriesKey key);

    // A list of Series, in the order in which they were added.
    const List *all() const { return all_; }

    const SeriesType type;

private:
    void add_to_index(Series *series);

    MemoryContext context_ = CurrentMemoryContext;
    List *all_ = NIL;
    Series *recent_ = nullptr;
    HTAB *index_ = nullptr; // made for the second series: most transactions have just one
};

// The order of their keys. Whoever locks several series at once does so in this order.
inline int compare_series(const Series &a, const Series &b) {
    return a.type->compare(a.key, b.key);
}

} // namespace uuidx::gapless
