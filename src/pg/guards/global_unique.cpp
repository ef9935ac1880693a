// Adding, dropping and verifying global uniqueness.
#include "pg/guards/registry.hpp"
#include "pg/guards/setup.hpp"

extern "C" {
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/partcache.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {

const Kind global_unique{
    .function = "global_unique",
    .noun = "global uniqueness",
    .ledger = "registry",
    .first_type = InvalidOid,
    .own_column = "uuidx_partition",
    .own_type = OIDOID,
    .keyed_by_first = true,
    // Claims name partitions by OID, which a restore changes.
    .rebuilt_on_restore = true,
    .catch_up = [](const Guard &guard, Oid leaf) { claim_partition(guard, leaf); },
    .forget = nullptr,
    .learn = nullptr,
};

namespace {

constexpr std::array triggers{
    TriggerSpec{
        "insert", "AFTER INSERT",
        [](const Arguments &row) { return psprintf("uuidx_internal.note_id(%s)", row.on_new); }},
    // No UPDATE OF: that would miss what a BEFORE trigger changes.
    TriggerSpec{"update", "AFTER UPDATE",
                [](const Arguments &row) {
                    return psprintf("uuidx_internal.differs(%s) AND uuidx_internal.note_id(%s)",
                                    row.pairs, row.on_new);
                }},
};

// Appends the partition keys of all levels. An expression is taken from the top level only: one
// from further down need not be computable for the rows of other branches.
List *with_partition_keys(List *subjects, Relation table) {
    for (const ListCell &member : cells(find_all_inheritors(table->rd_id, NoLock, nullptr))) {
        if (get_rel_relkind(member.oid_value) != RELKIND_PARTITIONED_TABLE)
            continue;
        Relation level = table_open(member.oid_value, NoLock);
        const PartitionKey key = RelationGetPartitionKey(level);
        for (const AttrNumber column : std::span(key->partattrs, key->partnatts))
            if (column != InvalidAttrNumber)
                subjects = list_append_unique(
                    subjects, column_named(table, get_attname(level->rd_id, column, false)));
        if (level == table)
            subjects =
                list_concat_unique(subjects, static_cast<List *>(copyObjectImpl(key->partexprs)));
        table_close(level, NoLock);
    }
    return subjects;
}

// The claims of these that no row needs.
List *stale(const Registry &registry, List *claims) {
    List *rows = claims ? registry.find_rows(claims) : NIL;
    List *unneeded = NIL;
    for (const ListCell &cell : cells(claims))
        if (!registry.match(rows, row_in(cell)))
            unneeded = lappend(unneeded, row_in(cell));
    return unneeded;
}

// A writer may be about to use a stale claim again. So it is locked first, and is deleted only if a
// later snapshot still shows no row.
uint64 purge(const Guard &guard) {
    const Registry registry = Registry::open(guard);
    uint64 purged = 0;
    for_each_chunk(
        guard.ledger, registry.shape,
        [&] { return psprintf("SELECT * FROM ONLY %s", sql_name(guard.ledger)); },
        [&](List *claims) {
            claims = stale(registry, claims);
            if (claims)
                claims = stale(registry, registry.read(claims, "FOR UPDATE SKIP LOCKED"));
            if (claims)
                registry.remove(claims);
            purged += list_length(claims);
        });
    registry.close();
    return purged;
}

void warn_if_unarmed(const Guard &guard, Oid leaf) {
    if (!is_armed(leaf, guard.label()))
        ereport(
            WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("partition \"%s\" is not guarded", get_rel_name(leaf)),
            errdetail("A trigger of guard \"%s\" is disabled or has been dropped.", guard.label()));
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_add_global_unique) {
    require_arguments(fcinfo);
    const char *name = NameStr(*PG_GETARG_NAME(1));
    Relation table = open_for_guarding(global_unique, PG_GETARG_OID(0), name);
    Var *column = column_named(table, name);
    if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" is not partitioned", RelationGetRelationName(table)),
                errhint("Use a unique constraint."));

    const Oid type = getBaseType(column->vartype);
    if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr) || type_is_rowtype(type) ||
        !OidIsValid(get_array_type(type)))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a column of type %s cannot be made globally unique",
                       format_type_be(column->vartype)),
                errdetail("It takes a scalar type that has a default B-tree operator class."));

    add_guard(global_unique, table, with_partition_keys(list_make1(column), table), triggers);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_global_unique) {
    require_arguments(fcinfo);
    drop_guard(global_unique, PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_verify_global_unique) {
    require_arguments(fcinfo);
    const Oid table = PG_GETARG_OID(0);
    require_owner(table);
    // This lets writers through, but not ATTACH, which might wait for a claim that we have purged.
    LockRelationOid(table, ShareUpdateExclusiveLock);
    Guard guard = named_guard(global_unique, table, NameStr(*PG_GETARG_NAME(1)));
    for (const ListCell &member : cells(find_all_inheritors(table, AccessShareLock, nullptr))) {
        refuse_foreign(global_unique, table, member.oid_value);
        if (get_rel_relkind(member.oid_value) == RELKIND_PARTITIONED_TABLE)
            LockRelationOid(member.oid_value, ShareUpdateExclusiveLock);
    }
    link_after_upgrade(guard);
    adopt(&guard);
    require_ledger(guard);

    Tally total{};
    for (const ListCell &leaf : cells(leaves_of(table))) {
        warn_if_unarmed(guard, leaf.oid_value);
        const Tally tally = claim_partition(guard, leaf.oid_value);
        total.rows += tally.rows;
        total.claimed += tally.claimed;
    }

    std::array values{UInt64GetDatum(total.rows), UInt64GetDatum(total.claimed),
                      UInt64GetDatum(purge(guard))};
    std::array<bool, values.size()> nulls{};
    TupleDesc result;
    get_call_result_type(fcinfo, nullptr, &result);
    PG_RETURN_DATUM(
        HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), values.data(), nulls.data())));
}
