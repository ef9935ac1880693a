// Where a statement's rows come from, which decides what the guard asks of their numbers.
#pragma once

#include "pg/gapless/definition.hpp"

namespace uuidx::gapless {

enum class Source {
    // Any statement that is not one of those below. A row without a number gets the next.
    application,
    // A session under session_replication_role = replica. As above, but it may skip numbers.
    replica_session,
    // A subscription, or the COPY of a dump that the owner loads. It may skip numbers, and a row
    // without a number stays so.
    other_database,
    // A subscription's first copy of a table, or a parallel restore that has created the guard
    // before it has loaded every partition. The rows are not even checked for repeats. They may
    // have some from before the guard, and workers that locked series would deadlock.
    table_copy,
};

inline bool may_skip_numbers(Source source) {
    return source >= Source::replica_session;
}

inline bool keeps_rows_as_they_are(Source source) {
    return source >= Source::other_database;
}

Source source_of_rows(const Guard &guard);

// If pg_restore is creating the guard, lets its other workers know until this session ends.
void announce_restore(const Guard &guard);

} // namespace uuidx::gapless
