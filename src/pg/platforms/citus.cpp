// Reads Citus's catalogs as PostgreSQL reads its own: with no privilege check, and under the latest
// snapshot.
#include "pg/platforms/citus.hpp"

#include "pg/compat.hpp"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
}

namespace uuidx::citus {
namespace {

// Returns InvalidOid if Citus is not installed in this database.
Oid find_catalog(const char *name) {
    return get_relname_relid(name, PG_CATALOG_NAMESPACE);
}

// The catalog that lists the distributed tables, by their OIDs in its first column.
Oid table_catalog() {
    return find_catalog("pg_dist_partition");
}

// Returns the first column of the first row that matches the keys and whose value there passes the
// test, or nullopt if no row does. The column's type must be passed by value.
std::optional<Datum> first_value(Oid catalog, Oid index, std::span<ScanKeyData> keys,
                                 Snapshot snapshot = nullptr, bool (*test)(Datum) = nullptr) {
    Relation relation = table_open(catalog, AccessShareLock);
    SysScanDesc scan = systable_beginscan(relation, index, OidIsValid(index), snapshot,
                                          static_cast<int>(keys.size()), keys.data());
    std::optional<Datum> found;
    for (HeapTuple row; !found && (row = systable_getnext(scan));) {
        bool is_null;
        const Datum value = heap_getattr(row, 1, RelationGetDescr(relation), &is_null);
        if (!test || test(value))
            found = value;
    }
    systable_endscan(scan);
    table_close(relation, AccessShareLock);
    return found;
}

// Whether pg_dist_node has a row. Uncommitted rows count too, because a coordinator can open a
// connection to itself during the transaction that adds it to that catalog.
bool knows_any_node() {
    SnapshotData snapshot;
    InitDirtySnapshot(snapshot);
    return first_value(find_catalog("pg_dist_node"), InvalidOid, {}, &snapshot).has_value();
}

} // namespace

bool is_internal_session() {
    return std::string_view(application_name).starts_with("citus_internal");
}

bool is_distributed(Oid table) {
    const Oid catalog = table_catalog();
    if (!OidIsValid(catalog))
        return false;
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    const Oid index = find_catalog("pg_dist_partition_logical_relid_index");
    return first_value(catalog, index, {&key, 1}).has_value();
}

bool uses_distributed_table() {
    const Oid catalog = table_catalog();
    if (!OidIsValid(catalog))
        return false;
    const auto is_locked = [](Datum table) {
        return compat::holds_lock(DatumGetObjectId(table), AccessShareLock);
    };
    return is_internal_session() || first_value(catalog, InvalidOid, {}, nullptr, is_locked);
}

std::optional<int> local_group() {
    const Oid catalog = find_catalog("pg_dist_local_group");
    if (!OidIsValid(catalog))
        return std::nullopt;
    const std::optional<Datum> group = first_value(catalog, InvalidOid, {});
    if (!group)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("Citus has no group id for this node"),
                errhint("After pg_upgrade, run citus_finish_pg_upgrade()."));

    // A worker whose metadata was cleared still runs queries on its shards, but reports group 0.
    // Refuse, or the worker would use the coordinator's node number.
    if (DatumGetInt32(*group) == 0 && is_internal_session() && !knows_any_node())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("this Citus worker has no metadata, and so no group id"),
                errhint("Run start_metadata_sync_to_node(), or set \"uuidx.node_id\" on it."));
    return DatumGetInt32(*group);
}

} // namespace uuidx::citus
