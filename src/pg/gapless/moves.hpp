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

    // For a draft that the UPDATE issues, `proposed` is the number that it was offered.
    void begin(const TriggerData &update, Place place, std::optional<int64> proposed = {});
    void note_deletion(Place place);

    // Whether the row has left its old partition, so that the next insertion is its arrival.
    bool is_under_way() const { return deleted_ && is_running(); }
    Place origin() const { return place_; }
    std::optional<int64> proposed() const { return proposed_; }
    void end() { *this = Move(); }

private:
    static Move &at_depth(Counts &counts, int offset);
    bool is_running() const { return command_ == GetActiveSnapshot()->curcid; }
    bool has_left() const;

    Place place_{};
    std::optional<int64> proposed_;
    Oid leaf_ = InvalidOid;
    ItemPointerData address_{};
    CommandId command_ = InvalidCommandId;
    bool deleted_ = false;
};

} // namespace uuidx::gapless
