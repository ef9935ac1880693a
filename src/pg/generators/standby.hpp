// Synchronous replication, for changes that must survive a failover.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "access/xact.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
}

namespace uuidx::standby {

// Whether this session's commits wait for a synchronous standby.
inline bool commits_wait() {
    return SyncRepStandbyNames[0] != '\0' && SyncRepRequested();
}

// Returns once the standbys that a commit would wait for have the WAL up to that position.
void wait_for(XLogRecPtr lsn);

// Makes the current transaction's commit wait for the disk and for any synchronous standby,
// whatever synchronous_commit is set to.
void force_synchronous_commit();

} // namespace uuidx::standby
