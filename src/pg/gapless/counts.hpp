// The counts of a guard's series, as one transaction sees them.
//
// A transaction locks a series by writing its row of the counter table. From then on it counts in
// memory, and writes the row once more before it commits, if need be. A row that was updated for
// every number would grow a chain of versions that each later update has to walk.
#pragma once

#include "pg/gapless/definition.hpp"

namespace uuidx::gapless {

// Why a series is being locked.
enum class Purpose { give_number, read_count };

class Counts {
public:
    // The guard may be that of any partition. The result lasts until the transaction ends.
    static Counts &of(const Guard &guard);

    // The same, or null if this transaction has not counted for the guard.
    static Counts *existing(const Guard &guard);

    // Locks the series, and returns the last number that was given in it, or 0.
    int64 lock(Series *series, Purpose purpose);

    // Raises the series' count to this number, unless it is higher. This takes no lock. On the SQL
    // path, call store() before the next lock(), which there reads the count from the table.
    void raise(Series *series, int64 number);

    // Brings the counter table up to date. The commit does that too, but not on the SQL path.
    void store();
    void store(Series *series);

    // Sets all counts to 0, for when the counter table has been emptied.
    void forget();

    // The guard as it is now on its own table, or null if it has been dropped or damaged.
    const Guard *current_guard() const;

    SeriesSet series;

    // The latest number that was offered to a new row, which ON CONFLICT may yet skip.
    struct {
        const Series *series = nullptr;
        int64 number = 0;
        CommandId command = InvalidCommandId;
    } proposal;
    // A Move (see moves.hpp) for each trigger depth.
    List *moves = NIL;

private:
    explicit Counts(const Guard &guard) : series(Columns(guard).per), guard_(&guard) {}

    const Guard *guard_;
};

} // namespace uuidx::gapless
