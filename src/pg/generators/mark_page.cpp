// setval() and pg_sequence_last_value() lock the sequence until the transaction ends, and any lock
// on it can be made to wait. PostgreSQL locks a relation before it checks privileges, so any role
// can queue for the strongest lock (by CREATE RULE, say) behind a transaction that has read the
// sequence, and every later request then waits behind that role. Hence we lock only the buffer.
//
// This relies on a sequence being one page with one FormData_pg_sequence_data, which PostgreSQL
// does not document. test_mark.py compares what we write with what SQL reads.
#include "pg/generators/mark_page.hpp"

#ifndef UUIDX_YUGABYTE

#include "pg/generators/mark.hpp"

extern "C" {
#include "access/htup_details.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "commands/sequence.h"
#include "storage/bufmgr.h"
#include "storage/sinval.h"
#include "utils/inval.h"
#include "utils/rel.h"
}

// START_CRIT_SECTION() increments a volatile variable, which C++20 deprecates.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wdeprecated-volatile"
#endif

namespace uuidx::mark_page {
namespace {

// With no lock, DROP EXTENSION or ALTER SEQUENCE can remove the file at any time. But they send
// their invalidation messages first, and then wait until nobody has the page pinned. So the page is
// safe to use if no message has arrived by the time that we have pinned it.
Buffer pin_page() {
    AcceptInvalidationMessages();
    for (;;) {
        const uint64 messages = SharedInvalidMessageCounter;
        Relation sequence = RelationIdGetRelation(mark::sequence_oid());
        if (!sequence) {
            AcceptInvalidationMessages();
            continue;
        }
        const Buffer buffer = ReadBuffer(sequence, 0);
        RelationClose(sequence);

        AcceptInvalidationMessages();
        if (SharedInvalidMessageCounter == messages)
            return buffer;
        ReleaseBuffer(buffer);
    }
}

FormData_pg_sequence_data &row_in(Buffer buffer) {
    const Page page = BufferGetPage(buffer);
    HeapTupleData tuple{};
    tuple.t_data = reinterpret_cast<HeapTupleHeader>(
        PageGetItem(page, PageGetItemId(page, FirstOffsetNumber)));
    return *reinterpret_cast<Form_pg_sequence_data>(GETSTRUCT(&tuple));
}

int64_t value_of(const FormData_pg_sequence_data &row) {
    return row.is_called ? row.last_value : 0;
}

} // namespace

Contents read() {
    const Buffer buffer = pin_page();
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    const Contents contents{value_of(row_in(buffer)), BufferGetLSNAtomic(buffer)};
    UnlockReleaseBuffer(buffer);
    return contents;
}

void raise(int64_t value) {
    const Buffer buffer = pin_page();
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    FormData_pg_sequence_data &row = row_in(buffer);

    START_CRIT_SECTION();
    row.last_value = std::max(value, value_of(row));
    row.log_cnt = 0;
    row.is_called = true;
    MarkBufferDirty(buffer);
    const XLogRecPtr lsn = log_newpage_buffer(buffer, true);
    END_CRIT_SECTION();

    UnlockReleaseBuffer(buffer);
    XLogFlush(lsn);
}

} // namespace uuidx::mark_page

#endif
