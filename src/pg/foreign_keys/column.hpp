// The two columns of a foreign key, and how their values compare.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "utils/lsyscache.h"
}

namespace uuidx::foreign_keys {

struct Column {
    Oid table;
    AttrNumber number;
    Oid type; // the base type of a domain

    const char *name() const { return get_attname(table, number, true); }
    // The column's number in one of the table's partitions, or in the table itself.
    AttrNumber number_in(Oid member) const { return get_attnum(member, name()); }
};

Oid collation_of(const Column &column);

// A value of one of a key's columns as a value of the other. There is none if an integer is beyond
// the other column's range.
std::optional<Datum> convert(Datum value, const Column &from, const Column &to);

// Whether convert() works for the two columns.
bool have_matching_types(const Column &child, const Column &parent);

// Raises an error unless the columns have matching types, and collations that agree on what is
// equal.
void check_types(const Column &child, const Column &parent);

} // namespace uuidx::foreign_keys
