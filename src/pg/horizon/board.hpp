// The board: the holds of all transactions, in shared memory. holds.hpp defines the terms.
#pragma once

#include "pg/horizon/holds.hpp"

extern "C" {
#include "access/twophase.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
}

namespace uuidx::horizon {

struct Hold {
    std::array<uint64_t, clock_count> floors;
    Oid database;      // InvalidOid for all databases
    TransactionId xid; // InvalidTransactionId if it is not known

    // The floor as it counts for a reader in this session's database.
    uint64_t floor_here(Clock clock) const {
        return database == MyDatabaseId || !OidIsValid(database) ? floors[clock] : no_floor;
    }
};

// Stands for any number of transactions that may have made ids without telling us.
constexpr Hold unknown_hold{{unknown_floor, unknown_floor}, InvalidOid, InvalidTransactionId};

// The hold of the transaction that a backend is running. There is a slot for each backend's PGPROC.
// Slots are read and written without the board's lock.
struct alignas(64) Slot {
    std::array<std::atomic<uint64_t>, clock_count> floors{no_floor, no_floor};
    std::atomic<Oid> database{InvalidOid};
    std::atomic<int> pid{0};     // the last process to use this slot
    std::atomic<int> old_pid{0}; // that of a listed old session; see old_sessions.cpp
};

// An entry of the watch list.
struct Watched {
    Hold hold;
    VirtualTransactionId vxid;
};

// An entry of the ring.
struct Ended {
    Hold hold;
    uint64_t xmax; // of a snapshot taken just after the end; it never falls along the ring
};

// Followed by the slots and the watch list. The lock is taken before any of PostgreSQL's LWLocks.
struct alignas(Slot) Board {
    LWLock lock;
    int tranche; // the lock's
    std::atomic<int> watched_count{0};
    uint64_t ended_count = 0; // of all entries ever put into the ring, which keeps the latest

    // A prepared transaction with a lower xid may have made ids without a hold.
    std::atomic<uint64_t> first_trusted_xid{0};
    std::atomic<bool> has_old_sessions{false};

    std::array<Ended, 16384> ring;

    // This many transactions can be open at once.
    static int max_open() { return MaxBackends + max_prepared_xacts; }

    // The watch list cannot overflow. Before a backend takes a hold, it sweeps the list if that has
    // max_open() entries or more. Each backend then adds one entry at most.
    static size_t size() {
        return sizeof(Board) + MaxBackends * sizeof(Slot) +
               (max_open() + MaxBackends) * sizeof(Watched);
    }

    std::span<Slot> slots() {
        return {reinterpret_cast<Slot *>(this + 1), static_cast<size_t>(MaxBackends)};
    }
    Watched *watch_list() { return reinterpret_cast<Watched *>(slots().data() + MaxBackends); }

    // Puts the hold of a transaction that has ended into the ring. Needs the lock.
    void add_ended(const Hold &hold);

    // Moves first_trusted_xid past the transactions that are prepared now, or only past those from
    // before the server's start. Needs the lock.
    void distrust_prepared(bool only_recovered);
};

// Finds or creates the board at the first call in a session.
Board &board();

// This backend's slot on the board.
Slot &my_slot();

// The transaction that a process is running, or that a prepared transaction's PGPROC stands for.
inline VirtualTransactionId vxid_of(const PGPROC &process) {
    VirtualTransactionId vxid;
    GET_VXID_FROM_PGPROC(vxid, process);
    return vxid;
}

// The xmax that a snapshot would have now, in 64 bits.
uint64_t current_xmax();

// The 64-bit form of a recent xid.
uint64_t widen(TransactionId xid);

// Whether the snapshot may miss a transaction that had ended when current_xmax() was `xmax`.
bool may_miss_a_commit(Snapshot snapshot, uint64_t xmax);

} // namespace uuidx::horizon
