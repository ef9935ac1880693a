// The mark lives in a sequence, because a sequence ignores rollbacks and yet reaches standbys and
// dumps. We flush its WAL and wait for standbys ourselves, because the transaction may never
// commit, or may commit asynchronously.
//
// Shared memory remembers what we last wrote there. Any other value is from elsewhere: an earlier
// run of the server, a template, a restore. Ids that we never saw may lie anywhere below it, so the
// generators skip to it. If it is lower than ours, ours is written back.
#include "pg/generators/mark.hpp"

#include "pg/clock.hpp"
#include "pg/generators/mark_page.hpp"
#include "pg/generators/standby.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
}

namespace uuidx::mark {
namespace {

// A renewal costs a flush, and a restart skips what is left of it.
constexpr int64_t lead_over_clock_ms = 1000;
constexpr int64_t max_lead_over_clock_ms = 60'000;
constexpr int64_t max_lead_over_ids_ms = 250;

// Calls a sequence function on the mark. Any role's ids renew it, whatever that role's rights.
Datum call_as_superuser(PGFunction function, int64_t argument = 0) {
    LOCAL_FCINFO(call, 2);
    InitFunctionCallInfoData(*call, nullptr, 2, InvalidOid, nullptr, nullptr);
    call->args[0] = {ObjectIdGetDatum(sequence_oid()), false};
    call->args[1] = {Int64GetDatum(argument), false};

    Oid user;
    int context;
    GetUserIdAndSecContext(&user, &context);
    SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, context | SECURITY_LOCAL_USERID_CHANGE);
    const Datum result = function(call);
    SetUserIdAndSecContext(user, context);
    return call->isnull ? Int64GetDatum(0) : result;
}

// Stores the mark in the sequence, and returns once it is on disk.
void write(int64_t mark_ms) {
#ifndef UUIDX_YUGABYTE
    if (!yugabyte::running())
        return mark_page::raise(mark_ms);
#endif
    call_as_superuser(setval_oid, mark_ms);
    XLogFlush(XactLastRecEnd);
}

// Makes every later snowflake and rowid have at least that time.
void skip_to(DatabaseState &state, int64_t unix_ms) {
    state.snowflakes.raise(unix_ms);
    state.rowids.raise(unix_ms);
    state.skipped_to = std::max(state.skipped_to, unix_ms);
}

// Runs work() in one backend at a time. No SQL command takes a lock with this tag, so no role can
// hold it up. The tag must stay as it is, because backends of earlier releases take it too.
template <typename Work>
void with_lock(Work work) {
    if (yugabyte::running())
        return yugabyte::with_cluster_lock(work);
    const Oid sequence = sequence_oid();
    LockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
    work();
    UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
}

// Brings sequence and shared memory into agreement, with the durable mark at least at wanted_ms().
// We call that under the lock, as another backend may have done the work while we waited.
template <typename Wanted>
void reconcile(DatabaseState &state, Wanted wanted_ms) {
    with_lock([&] {
        const int64_t found = read();
        if (is_foreign(state, found))
            skip_to(state, found);

        const int64_t wanted = std::min(wanted_ms(), end_of_marks_ms);
        const int64_t mark = std::max({found, state.known_mark.load(), wanted});
        const bool must_write = mark > found || wanted > state.durable_mark;
        if (must_write)
            write(mark);
        state.known_mark = mark;
        if (must_write)
            state.durable_mark = mark;
    });
}

} // namespace

Oid sequence_oid() {
    const Oid sequence = get_relname_relid("mark", get_namespace_oid("uuidx_internal", false));
    if (!OidIsValid(sequence))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("sequence \"uuidx_internal.mark\" does not exist"));
    return sequence;
}

int64_t read() {
#ifndef UUIDX_YUGABYTE
    if (!yugabyte::running())
        return mark_page::read().value;
#endif
    return DatumGetInt64(call_as_superuser(yugabyte::sequence_last_value));
}

bool is_foreign(const DatabaseState &state, int64_t mark_ms) {
    return mark_ms != state.known_mark &&
           !yugabyte::is_renewal_by_peer(mark_ms, state.known_mark, wall_clock().unix_ms());
}

// On YugabyteDB a read is a round trip to another machine, so it waits for the next renewal.
void check(DatabaseState &state) {
    if (!yugabyte::running() && read() != state.known_mark)
        reconcile(state, [] { return int64_t{0}; });
}

void renew(DatabaseState &state, int64_t needed_ms) {
    reconcile(state, [&] {
        if (needed_ms < state.durable_mark)
            return int64_t{0};
        // Ids can be ahead of the clock. The lead over them starts small and doubles, so that
        // restarts in quick succession do not push them further.
        const int64_t lead =
            std::clamp<int64_t>(needed_ms - state.skipped_to, 1, max_lead_over_ids_ms);
        return std::max(wall_clock().unix_ms() + lead_over_clock_ms, needed_ms + lead);
    });
}

// The mark's lock is not held during the wait, so sessions whose commits do not wait for a standby
// can go on renewing the mark.
void replicate(DatabaseState &state) {
    // With a standby that lags by a second, the mark would be used up when it arrives, and every id
    // would wait. So after a long wait we send a mark that is further ahead.
    static int64_t last_wait_ms;
    const int64_t start_ms = wall_clock().unix_ms();
    if (const int64_t lead = 4 * last_wait_ms; lead > lead_over_clock_ms)
        reconcile(state, [&] { return start_ms + std::min(lead, max_lead_over_clock_ms); });

    const int64_t mark_ms = state.durable_mark;
#ifndef UUIDX_YUGABYTE
    standby::wait_for(mark_page::read().lsn);
#endif
    if (standby::commits_wait())
        replicated_mark = mark_ms;
    last_wait_ms = wall_clock().unix_ms() - start_ms;
}

void advance(DatabaseState &state, int64_t floor_ms) {
    reconcile(state, [&] {
        skip_to(state, floor_ms);
        return floor_ms;
    });
    if (standby::commits_wait())
        replicate(state);
}

} // namespace uuidx::mark
