// What the functions that a guard's triggers call have in common.
#pragma once

#include "pg/guards/guard.hpp"

extern "C" {
#include "access/xact.h"
#include "utils/hsearch.h"
}

namespace uuidx::guards {

// Checks the guard as a whole and locks its ledger. Call it once for each statement and leaf.
// Returns the guard as it is under that lock, or null for a guard that a restore has yet to
// complete, which checks all rows when it does. Any other guard that is not whole is an error.
const Guard *begin_write(const Guard &guard);

// The trigger's data, or an error if the function was not called as a trigger with a label.
TriggerData *trigger_data(FunctionCallInfo fcinfo);

// begin_write() for the guard that the calling trigger belongs to, on the trigger's relation.
const Guard *triggering_guard(FunctionCallInfo fcinfo);

// For a function that is called as f(NEW.tableoid, ...) in a trigger's WHEN clause, the call's
// further arguments. Any other use of the function is an error. A role with the TRIGGER privilege
// can write such a clause too, so check the arguments against the guard's subjects.
List *when_arguments(FunctionCallInfo fcinfo);

// Whether the two lists have expressions of the same types, and the same columns where both have.
bool same_subjects(List *arguments, List *subjects);

// Registers the callbacks, the first time that it is called with them.
template <XactCallback at_end, SubXactCallback at_subtransaction_end = nullptr>
void watch_transactions() {
    static bool registered;
    if (!registered) {
        RegisterXactCallback(at_end, nullptr);
        if constexpr (at_subtransaction_end != nullptr)
            RegisterSubXactCallback(at_subtransaction_end, nullptr);
        registered = true;
    }
}

// The key's item in a table that lasts for the transaction, and whether it was there already. Each
// type of item has a table of its own. An item begins with its key, which has no padding.
template <typename Item, typename Key>
std::pair<Item *, bool> enter_for_transaction(const Key &key) {
    static HTAB *items;
    static FullTransactionId transaction;
    if (!FullTransactionIdEquals(transaction, GetTopFullTransactionId())) {
        HASHCTL control{};
        control.keysize = sizeof(Key);
        control.entrysize = sizeof(Item);
        control.hcxt = TopTransactionContext;
        items = hash_create("uuidx items", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
        transaction = GetTopFullTransactionId();
    }
    bool found;
    auto *item = static_cast<Item *>(hash_search(items, &key, HASH_ENTER, &found));
    return {item, found};
}

// Records the item, and returns whether this transaction has not done so before.
template <typename Item>
bool is_first_in_transaction(const Item &item) {
    return !enter_for_transaction<Item>(item).second;
}

} // namespace uuidx::guards
