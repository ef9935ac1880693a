// Waiting for a transaction that is changing or deleting a rival row. Not for YugabyteDB.
//
// Our own row is in its partition already, which under UNIQUE it would not be. A transaction that
// has deleted a key and inserts it again may run into that row in a unique index of the partition,
// and wait for us. It then cannot end before we do, so the rival row stays for as long as it
// matters to us. We must find that out before the deadlock detector ends the other transaction.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "storage/itemptr.h"
#include "utils/relcache.h"
}

namespace uuidx::guards {

// Waits until the transaction has ended. Returns false as soon as it turns out to wait for the
// current subtransaction. The table and the row's address are for messages.
bool outwait(TransactionId changer, Relation table, ItemPointer address);

} // namespace uuidx::guards
