// The write path of global uniqueness.
//
// The triggers' WHEN clause claims each row's key as the row is written, and is false, so no event
// is queued. A key that it cannot claim yet is noted, and the clause is true for the first such key
// of a statement. That one trigger event claims them all when the statement ends.
#pragma once

#include "pg/guards/storage.hpp"

namespace uuidx::guards {

// What the WHEN clause does with a row's key. Returns whether the trigger has to fire.
bool claim_or_note(const Ledger &registry, const Datum *key);

// Claims the keys that the running statement has noted, or raises an error for a duplicate.
void claim_pending();

// Whether any running statement has noted a key.
bool has_pending_notes();

} // namespace uuidx::guards
