// Sessions that may still run the library of 0.1.0, which makes ids without a hold.
#pragma once

#include "pg/horizon/board.hpp"

namespace uuidx::horizon {

// Lists every session that has not used the board. A session that starts later loads our library.
void list_old_sessions(Board &board);

// Takes that process off the list, if it is the one listed in the slot.
inline void forget_old_session(Slot &slot, int pid) {
    slot.old_pid.compare_exchange_strong(pid, 0);
}

// Whether a listed session may have made an id for a row that the snapshot cannot see.
bool may_miss_an_old_session(Board &board, Snapshot snapshot);

} // namespace uuidx::horizon
