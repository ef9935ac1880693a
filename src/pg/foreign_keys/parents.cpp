#include "pg/foreign_keys/parents.hpp"

#include "pg/foreign_keys/parts.hpp"
#include "pg/foreign_keys/rows.hpp"
#include "pg/global_unique/registry.hpp"
#include "pg/guards/storage.hpp"

extern "C" {
#include "access/xact.h"
#include "storage/lmgr.h"
}

namespace uuidx::foreign_keys {
namespace {

using guards::Guard;

struct Address {
    Oid leaf;
    ItemPointerData row;
};

std::optional<Address> find_in(Oid leaf, const ForeignKey &key, const Guard &guard, Datum id,
                               Snapshot snapshot) {
    // This lock keeps the leaf from being truncated, dropped or detached. It may have been while we
    // waited, or long ago, as claims outlive their rows.
    LockRelationOid(leaf, RowShareLock);
    const auto uses = items<Use>(keys_to(leaf));
    const bool is_member = std::any_of(uses.begin(), uses.end(), [&](const Use *use) {
        return use->key->definition == key.definition;
    });
    const Guard *on_leaf = is_member ? guards::guard_on(leaf, guard) : nullptr;
    std::optional<Address> found;
    if (on_leaf)
        guards::key_selection(*on_leaf)->find({&id, nullptr}, snapshot,
                                              [&](const guards::Row &row) {
                                                  found = Address{leaf, row.slot->tts_tid};
                                              });
    return found;
}

// Looks in the leaf that the id's claim names.
std::optional<Address> find_claimed(const ForeignKey &key, Datum id, Snapshot snapshot) {
    // DDL locks the table before its partitions, and so must we.
    LockRelationOid(key.parent.table, AccessShareLock);
    const Guard *guard = guard_of(key);
    if (!guard)
        return {};
    LockRelationOid(guard->ledger, AccessShareLock);
    const Oid leaf =
        guard_of(key) == guard ? guards::claimed_place(*guard, id, snapshot) : InvalidOid;
    return guards::is_partition(leaf) ? find_in(leaf, key, *guard, id, snapshot) : std::nullopt;
}

// A row can lack its claim until its statement ends, so only the table can say that there is none.
std::optional<Address> find(const ForeignKey &key, Datum id, Snapshot snapshot) {
    if (const std::optional<Address> found = find_claimed(key, id, snapshot))
        return found;
    const Guard *guard = guard_of(key);
    if (!guard)
        return {};
    for (const ListCell &leaf : cells(guards::leaves_of(key.parent.table, RowShareLock)))
        if (const std::optional<Address> found = find_in(leaf.oid_value, key, *guard, id, snapshot))
            return found;
    return {};
}

} // namespace

bool try_lock_parent(const ForeignKey &key, Datum id) {
    const std::optional<Address> found = find_claimed(key, id, GetActiveSnapshot());
    return found && share_row(found->leaf, found->row, Wait::no) == Shared::locked;
}

bool lock_parent(const ForeignKey &key, Datum id) {
    // The first look is with the transaction's snapshot, which above READ COMMITTED must see the
    // row. If that version has been superseded, the row may still have its id, here or in another
    // partition, so the later looks are at the latest data.
    for (bool is_first = true;; is_first = false) {
        CHECK_FOR_INTERRUPTS();
        CommandCounterIncrement();
        PushActiveSnapshot(is_first ? GetTransactionSnapshot() : GetLatestSnapshot());
        const std::optional<Address> found = find(key, id, GetActiveSnapshot());
        PopActiveSnapshot();
        if (!found && is_first)
            return false;
        const Shared outcome =
            found ? share_row(found->leaf, found->row, Wait::yes) : Shared::deleted;
        if (outcome == Shared::deleted && IsolationUsesXactSnapshot())
            ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                    errmsg("could not serialize access due to concurrent update"));
        if (outcome != Shared::changed)
            return outcome == Shared::locked;
    }
}

bool has_parent(const ForeignKey &key, Datum id, Snapshot snapshot) {
    return find(key, id, snapshot).has_value();
}

} // namespace uuidx::foreign_keys
