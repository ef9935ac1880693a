// Keeps logical replication from making ids repeat.
//
// A generator is not told which table its id is for. But a transaction holds RowExclusiveLock on
// each table that it writes to, whether the id comes from a default, a trigger or a variable.
#include "pg/generators/subscriptions.hpp"

#include <utility>

#include "pg/compat.hpp"
#include "pg/generators/mark.hpp"
#include "pg/generators/node.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_subscription_rel.h"
#include "commands/event_trigger.h"
#include "replication/logicalworker.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
}

#ifdef UUIDX_YUGABYTE
void uuidx::refuse_subscribed_tables() {} // no node number is derived there
#else

namespace uuidx {
namespace {

// The tables that subscriptions feed, with their partitions.
List *read_subscribed_tables() {
    List *tables = NIL;
    Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple row = systable_getnext(scan)) {
        const Oid table = reinterpret_cast<Form_pg_subscription_rel>(GETSTRUCT(row))->srrelid;
        const char kind = get_rel_relkind(table);
        if (kind == RELKIND_PARTITIONED_TABLE)
            tables = list_concat(tables, find_all_inheritors(table, NoLock, nullptr));
        else if (kind == RELKIND_RELATION)
            tables = lappend_oid(tables, table);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return tables;
}

// Counts the catalog changes that may have changed those tables.
uint64_t catalog_changes = 1;

// The result of read_subscribed_tables(), kept until the next such change.
const List *subscribed_tables() {
    static List *tables;
    static uint64_t read_at;
    if (const uint64_t changes = catalog_changes; read_at != changes) {
        const List *found = read_subscribed_tables();
        const MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
        list_free(std::exchange(tables, list_copy(found)));
        MemoryContextSwitchTo(caller);
        read_at = changes;
    }
    return tables;
}

void check_written_tables() {
    for (const ListCell &table : cells(subscribed_tables()))
        if (compat::holds_lock(table.oid_value, RowExclusiveLock, false) &&
            configured_node().is_derived())
            ereport(
                ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("parameter \"uuidx.node_id\" must be set to make ids for table \"%s\"",
                       get_rel_name(table.oid_value)),
                errdetail(
                    "A subscription also writes to this table. Its publisher may have derived the same node number as this server, and would then make the same ids."),
                errhint(
                    "Set uuidx.node_id to a different number from 0 to 255 on each server that writes to the table, and reload. If the publisher no longer writes, drop the subscription."));
}

// Whether the current transaction has made ids with a derived node number.
bool transaction_made_ids;

// A transaction that made ids and wrote nothing has given them to the client, which may insert
// them in any later transaction.
bool client_has_ids;

// Checks again at commit, as the transaction may have written to a table after it made the ids.
void on_transaction_event(XactEvent event, void *) {
    const bool made_ids = std::exchange(transaction_made_ids, false);
    if (!TransactionIdIsValid(GetTopTransactionIdIfAny()))
        client_has_ids |= made_ids;
    else if ((made_ids || client_has_ids) &&
             (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
        check_written_tables();
}

} // namespace

void refuse_subscribed_tables() {
    // The subscription's own worker makes ids only for columns that the publisher does not send.
    if (IsLogicalWorker())
        return;

    static bool registered;
    if (!std::exchange(registered, true)) {
        const auto count_change = [](auto...) { catalog_changes++; };
        CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, count_change, 0);
        CacheRegisterRelcacheCallback(count_change, 0); // for partitions that are attached
        RegisterXactCallback(on_transaction_event, nullptr);
    }
    check_written_tables();
    transaction_made_ids = true;
}

} // namespace uuidx
#endif

// From PostgreSQL 19 on, a subscription to FOR ALL SEQUENCES would overwrite our mark with the
// publisher's, which may be lower than ids that we have made. It copies only the sequences that
// pg_subscription_rel lists when the command has committed.
SQL_FUNCTION(uuidx_unsubscribe_mark) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("unsubscribe_mark() can be called only as an event trigger"));
    RemoveSubscriptionRel(InvalidOid, uuidx::mark::sequence_oid());
    PG_RETURN_VOID();
}
