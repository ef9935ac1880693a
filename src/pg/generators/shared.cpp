// Claims shared memory at first use, so that the library needs no preloading.
#include "pg/generators/shared.hpp"

#include <memory>

#include "pg/compat.hpp"

extern "C" {
#include "storage/lwlock.h"
#include "storage/procarray.h"
}

namespace uuidx {
namespace {

// Followed by a DatabaseState for each backend that the server allows, which is as many databases
// as can be in use at once.
struct alignas(DatabaseState) Segment {
    UuidClock uuid_clock;
    int next_victim = 0;

    std::span<DatabaseState> databases() {
        return {reinterpret_cast<DatabaseState *>(this + 1), static_cast<size_t>(MaxBackends)};
    }
};

Segment &segment() {
    static Segment *mapped;
    if (!mapped) {
        const size_t size = sizeof(Segment) + MaxBackends * sizeof(DatabaseState);
        mapped = static_cast<Segment *>(compat::named_segment("uuidx", size, [](void *memory) {
            for (DatabaseState &state :
                 std::construct_at(static_cast<Segment *>(memory))->databases())
                std::construct_at(&state);
        }));
    }
    return *mapped;
}

// Under the lock. A backend counts for its database before it can get here, so a state in use is
// never taken.
DatabaseState &find_or_take(Segment &shared) {
    for (DatabaseState &state : shared.databases())
        if (state.database == MyDatabaseId)
            return state;

    for (;;) {
        DatabaseState &state = shared.databases()[shared.next_victim];
        shared.next_victim = (shared.next_victim + 1) % MaxBackends;
        if (!OidIsValid(state.database) || CountDBBackends(state.database) == 0) {
            std::construct_at(&state)->database = MyDatabaseId;
            return state;
        }
    }
}

} // namespace

UuidClock &server_uuid_clock() {
    return segment().uuid_clock;
}

DatabaseState &database_state() {
    static DatabaseState *state;
    if (!state) {
        Segment &shared = segment();
        LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
        state = &find_or_take(shared);
        LWLockRelease(AddinShmemInitLock);
    }
    return *state;
}

} // namespace uuidx
