#include "pg/gapless/moves.hpp"

extern "C" {
#include "utils/memutils.h"
}

namespace uuidx::gapless {

Move &Move::at_depth(Counts &counts, int offset) {
    const int depth = DatumGetInt32(pg_trigger_depth(nullptr)) + offset;
    while (list_length(counts.moves) <= depth) {
        MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
        counts.moves = lappend(counts.moves, guards::allocate(Move()));
        MemoryContextSwitchTo(caller);
    }
    return *items<Move>(counts.moves)[depth];
}

bool Move::is_row(Place place) const {
    return place == place_ && command_ == GetActiveSnapshot()->curcid;
}

void Move::begin(Place place) {
    place_ = place;
    command_ = GetActiveSnapshot()->curcid;
    deleted_ = false;
}

void Move::note_deletion(Place place) {
    deleted_ = is_row(place);
}

} // namespace uuidx::gapless
