// The durable mark: a time, in Unix milliseconds, that no snowflake or rowid of this database has
// reached.
#pragma once

#include "pg/generators/shared.hpp"
#include "pg/generators/standby.hpp"

namespace uuidx::mark {

// The highest mark that this session has seen reach the synchronous standbys.
inline int64_t replicated_mark;

// This session may make ids below that time.
inline int64_t limit(const DatabaseState &state) {
    return standby::commits_wait() ? replicated_mark : state.durable_mark.load();
}

// The sequence that holds the mark. It is not locked.
Oid sequence_oid();

// What the sequence holds now, or zero if it was never set.
int64_t read();

// Whether the generators must skip to that value of the sequence.
bool is_foreign(const DatabaseState &state, int64_t mark_ms);

// Takes in any change that was made to the sequence behind the generators' backs.
void check(DatabaseState &state);

// Returns once limit() is past that millisecond.
void renew(DatabaseState &state, int64_t needed_ms);

// Returns once no later id can be earlier than that, even after a crash or failover.
void advance(DatabaseState &state, int64_t floor_ms);

} // namespace uuidx::mark
