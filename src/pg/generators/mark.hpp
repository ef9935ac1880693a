// The durable mark: a time, in Unix milliseconds, that no snowflake or rowid of this database has
// reached.
#pragma once

#include "pg/generators/shared.hpp"

namespace uuidx::mark {

// The highest mark that this session has seen reach the synchronous standbys.
inline int64_t replicated_mark;

// The sequence that holds the mark. It is not locked.
Oid sequence_oid();

// What the sequence holds now, or zero if it was never set.
int64_t read();

// Whether that value of the sequence was written by someone else than this server's generators,
// which must then skip to it.
bool is_foreign(const DatabaseState &state, int64_t mark_ms);

// Takes in any change that was made to the sequence behind the generators' backs.
void check(DatabaseState &state);

// Returns once ids of that millisecond may be made.
void renew(DatabaseState &state, int64_t needed_ms);

// Returns once the synchronous standbys have a mark past all ids so far. For a session whose
// commits wait for them.
void replicate(DatabaseState &state);

// Returns once no later id can be earlier than that, even after a crash or failover.
void advance(DatabaseState &state, int64_t floor_ms);

} // namespace uuidx::mark
