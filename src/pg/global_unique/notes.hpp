// The write path of global uniqueness.
//
// The triggers' WHEN clause claims each row's key as the row is written, and is false, so no event
// is queued. A key that it cannot claim yet is noted, and the clause is true for the first such key
// of a statement. That one trigger event claims them all when the statement ends.
#pragma once

#include "pg/postgres.hpp"

namespace uuidx::guards {

// Claims the keys that the running statement has noted, or raises an error for a duplicate.
void claim_pending();

// Whether any running statement has noted a key.
bool has_pending_notes();

} // namespace uuidx::guards
