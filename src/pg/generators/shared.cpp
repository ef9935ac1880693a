// Claims shared memory at first use, so that the library needs no preloading.
//
// After "make install", backends that loaded the previous release run beside new ones until they
// disconnect. Their ids are unique and in order only because all use this one segment. So a release
// must keep its name, size and layout, or else change layout_version and refuse to make ids until
// the server has been restarted.
#include "pg/generators/shared.hpp"

#include <memory>

#include "pg/compat.hpp"

extern "C" {
#include "storage/lwlock.h"
#include "storage/procarray.h"
}

namespace uuidx {
namespace {

constexpr uint32_t layout_version = 1;

// 0.1.0 has layout 1 but does not say so: where the signature and version are, it has padding.
constexpr std::array<char, 8> signature{"uuidx/g"};

// Followed by a DatabaseState for each backend that the server allows, which is as many databases
// as can be in use at once.
struct alignas(DatabaseState) Segment {
    UuidClock uuid_clock;
    int next_victim = 0; // the state that find_or_take() tries next
    std::array<char, 8> signed_with = signature;
    uint32_t version = layout_version;

    std::span<DatabaseState> databases() {
        return {reinterpret_cast<DatabaseState *>(this + 1), static_cast<size_t>(MaxBackends)};
    }
};

static_assert(sizeof(Segment) == 64 && sizeof(DatabaseState) == 64, "see layout_version");

void initialize(void *memory) {
    for (DatabaseState &state : std::construct_at(static_cast<Segment *>(memory))->databases())
        std::construct_at(&state);
}

Segment &segment() {
    static Segment *mapped;
    if (!mapped) {
        const size_t size = sizeof(Segment) + MaxBackends * sizeof(DatabaseState);
        mapped = static_cast<Segment *>(compat::named_segment("uuidx", size, initialize));
    }
    if (mapped->signed_with == signature && mapped->version != layout_version)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("another release of uuidx has set up this server's shared memory"),
                errdetail("Its layout has version %u, and this session's library needs version %u.",
                          mapped->version, layout_version),
                errhint("Connect again. If the error remains, restart the server."));
    return *mapped;
}

// Finds this database's state, or else takes over one whose database has no backend. A backend is
// counted for its database before it can get here, so a state in use is never taken. The caller
// holds AddinShmemInitLock.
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

bool shared_state_is_from_0_1_0() {
    return segment().signed_with != signature;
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
