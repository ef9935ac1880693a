// Reads and writes the sequence uuidx_internal.mark without taking a lock on it. YugabyteDB keeps
// no pages, so it has none of this.
#pragma once

#include "pg/postgres.hpp"

extern "C" {
#include "access/xlogdefs.h"
}

namespace uuidx::mark_page {

struct Contents {
    int64_t value;  // zero if the sequence was never set
    XLogRecPtr lsn; // the end of the WAL record that wrote the value
};

Contents read();

// Sets the sequence to that value, unless it holds a higher one, and flushes the WAL record.
void raise(int64_t value);

} // namespace uuidx::mark_page
