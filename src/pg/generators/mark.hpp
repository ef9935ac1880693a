// The durable mark: a time, in Unix milliseconds, that no snowflake or rowid of this database has
// reached.
#pragma once

#include "pg/generators/shared.hpp"

namespace uuidx::mark {

// What the sequence holds now, or zero if it was never set.
int64_t read();

// Whether the generators must skip to that value of the sequence.
bool is_foreign(const DatabaseState &state, int64_t mark_ms);

// Takes in any change that was made to the sequence behind the generators' backs.
void check(DatabaseState &state);

// Returns once ids of that millisecond may be made.
void renew(DatabaseState &state, int64_t needed_ms);

// Returns once no later id can be earlier than that, even after a crash.
void advance(DatabaseState &state, int64_t floor_ms);

} // namespace uuidx::mark
