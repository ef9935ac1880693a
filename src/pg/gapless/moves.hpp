// Rows that an UPDATE moves to another partition.
//
// PostgreSQL shows a move to the triggers as a BEFORE UPDATE, a deletion and an insertion.
// Following the row through those three lets it keep its number, or its lack of one, without a lock
// on the series or a search of the table.
#pragma once

#include "pg/gapless/counts.hpp"

namespace uuidx::gapless {

// A row's series and number.
struct Place {
    const Series *series;
    std::optional<int64> number;

    bool operator==(const Place &) const = default;
};

// The row that a running UPDATE is changing.
class Move {
public:
    // A trigger that fires during a move may run an UPDATE of its own, so each trigger depth has
    // its Move. A trigger function runs one level deeper than the WHEN clauses of its statement.
    static Move &in_trigger(Counts &counts) { return at_depth(counts, -1); }
    static Move &in_when_clause(Counts &counts) { return at_depth(counts, 0); }

    void begin(Place place);
    void note_deletion(Place place);

    // Whether this is the row, on its way from its old partition to the new one.
    bool is_under_way(Place place) const { return deleted_ && is_row(place); }
    void end() { deleted_ = false; }

private:
    static Move &at_depth(Counts &counts, int offset);
    bool is_row(Place place) const;

    Place place_{};
    CommandId command_ = InvalidCommandId;
    bool deleted_ = false;
};

} // namespace uuidx::gapless
