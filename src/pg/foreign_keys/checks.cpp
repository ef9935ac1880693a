#include "pg/foreign_keys/checks.hpp"

#include "pg/foreign_keys/children.hpp"
#include "pg/foreign_keys/parents.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/setup.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/pg_am.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/syscache.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"
}

namespace uuidx::foreign_keys {
namespace {

bool has_privilege(Oid table, AttrNumber column, AclMode privilege) {
    return pg_class_aclcheck(table, GetUserId(), privilege) == ACLCHECK_OK ||
           (column && pg_attribute_aclcheck(table, column, GetUserId(), privilege) == ACLCHECK_OK);
}

// "Key (id)=(1)", or only "Key" for a role that may not see the column. That is PostgreSQL's rule,
// here for both the table and the leaf that was written to.
const char *describe_key(const Column &column, Oid leaf, Datum value) {
    bool may_select = false;
    for (const Oid table : {column.table, leaf}) {
        if (check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
            return "Key";
        may_select |= has_privilege(table, column.number_in(table), ACL_SELECT);
    }
    if (!may_select)
        return "Key";
    Oid output;
    bool is_varlena;
    getTypeOutputInfo(column.type, &output, &is_varlena);
    return psprintf("Key (%s)=(%s)", column.name(), OidOutputFunctionCall(output, value));
}

// Fills the fields of an error that drivers read.
int errforeignkey(const ForeignKey &key) {
    err_generic_string(PG_DIAG_SCHEMA_NAME, get_namespace_name(get_rel_namespace(key.child.table)));
    err_generic_string(PG_DIAG_TABLE_NAME, get_rel_name(key.child.table));
    return err_generic_string(PG_DIAG_CONSTRAINT_NAME, key.name);
}

// Gives a copy in the current memory context.
bool next_sorted(Tuplesortstate *sort, Datum *value) {
    bool is_null;
#if PG_VERSION_NUM >= 160000
    return tuplesort_getdatum(sort, true, true, value, &is_null, nullptr);
#else
    return tuplesort_getdatum(sort, true, value, &is_null, nullptr);
#endif
}

} // namespace

void refuse_yugabyte() {
    if (guards::uses_sql())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("uuidx's foreign keys are not supported on YugabyteDB"),
                errdetail("There, nothing could keep a referenced partition from being dropped."));
}

void check_columns(const Column &child, const Column &parent, OnDelete on_delete) {
    guards::require_owner(child.table);
    if (!has_privilege(parent.table, parent.number, ACL_REFERENCES))
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(parent.table));
    if (parent.number)
        check_types(child, parent);
    if (on_delete == OnDelete::set_null && get_attgenerated(child.table, child.number))
        ereport(
            ERROR, errcode(ERRCODE_SYNTAX_ERROR),
            errmsg("a foreign key cannot set the generated column \"%s\" to null", child.name()));
}

void check_parent_members(List *members, Oid child) {
    const bool is_temporary = get_rel_persistence(child) == RELPERSISTENCE_TEMP;
    for (const ListCell &member : cells(members)) {
        const Form_pg_class row = class_row(member.oid_value);
        if (row->relpersistence != (is_temporary ? RELPERSISTENCE_TEMP : RELPERSISTENCE_PERMANENT))
            ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                    errmsg("table \"%s\" cannot have a foreign key to table \"%s\"",
                           get_rel_name(child), NameStr(row->relname)),
                    errdetail("A referenced table must be logged, or both must be temporary."));
        // has_moved() reads a heap row's header.
        if (row->relkind == RELKIND_RELATION && row->relam != HEAP_TABLE_AM_OID)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("referenced partition \"%s\" must use the heap access method",
                           NameStr(row->relname)));
    }
}

bool is_in_force(const ForeignKey &key) {
    refuse_yugabyte();
    if (is_whole(key))
        return true;
    if (guards::has_dump_settings() && !is_linked(key))
        return false;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("foreign key \"%s\" of table \"%s\" is incomplete", key.name,
                   get_rel_name(key.child.table)),
            errhint("The view uuidx_internal.foreign_keys says why, and how to repair it."));
}

std::optional<Datum> find_orphan(const ForeignKey &key, Oid leaf) {
    // In sorted order the lookups walk along the parent's indexes, and a repeated value needs none.
    Snapshot snapshot = guards::push_latest_snapshot();
    const TypeCacheEntry *type = lookup_type_cache(key.child.type, TYPECACHE_LT_OPR);
    Tuplesortstate *sort =
        tuplesort_begin_datum(key.child.type, type->lt_opr, type->typcollation, false,
                              maintenance_work_mem, nullptr, TUPLESORT_NONE);
    scan_column(key.child, leaf, snapshot,
                [&](Datum value) { tuplesort_putdatum(sort, value, false); });
    tuplesort_performsort(sort);

    MemoryContext per_row =
        AllocSetContextCreate(CurrentMemoryContext, "uuidx row", ALLOCSET_DEFAULT_SIZES);
    std::optional<Datum> latest;
    bool is_orphan = false;
    for (Datum value; !is_orphan && next_sorted(sort, &value);) {
        CHECK_FOR_INTERRUPTS();
        const bool repeats = latest && datum_image_eq(*latest, value, type->typbyval, type->typlen);
        if (latest && !type->typbyval)
            pfree(DatumGetPointer(*latest));
        latest = value;
        if (repeats)
            continue;
        MemoryContext caller = MemoryContextSwitchTo(per_row);
        const std::optional<Datum> id = convert(value, key.child, key.parent);
        is_orphan = !id || !has_parent(key, *id, snapshot);
        MemoryContextSwitchTo(caller);
        MemoryContextReset(per_row);
    }
    MemoryContextDelete(per_row);
    tuplesort_end(sort);
    PopActiveSnapshot();
    return is_orphan ? latest : std::nullopt;
}

void check_rows(const ForeignKey &key, List *members) {
    for (const ListCell &member : cells(members))
        LockRelationOid(member.oid_value, ShareRowExclusiveLock);
    members_of(key.parent.table, ShareRowExclusiveLock);
    for (const ListCell &member : cells(members))
        if (get_rel_relkind(member.oid_value) == RELKIND_RELATION)
            if (const std::optional<Datum> orphan = find_orphan(key, member.oid_value))
                report_missing_parent(key, member.oid_value, *orphan);
}

void report_missing_parent(const ForeignKey &key, Oid leaf, Datum value) {
    const char *described = describe_key(key.child, leaf, value);
    ereport(
        ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
        errmsg("insert or update on table \"%s\" violates foreign key constraint \"%s\"",
               get_rel_name(key.child.table), key.name),
        errdetail("%s is not present in table \"%s\".", described, get_rel_name(key.parent.table)),
        errforeignkey(key));
}

void report_still_referenced(const ForeignKey &key, Oid leaf, Datum id) {
    const char *described = describe_key(key.parent, leaf, id);
    const char *child = get_rel_name(key.child.table);
    ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
            errmsg("update or delete on table \"%s\" violates foreign key constraint \"%s\" on "
                   "table \"%s\"",
                   get_rel_name(key.parent.table), key.name, child),
            errdetail("%s is still referenced from table \"%s\".", described, child),
            errforeignkey(key));
}

void report_referenced_partition(const ForeignKey &key, Oid leaf, const char *verb, int sqlstate) {
    ereport(ERROR, errcode(sqlstate),
            errmsg("cannot %s partition \"%s\", whose rows are referenced by foreign key \"%s\"",
                   verb, get_rel_name(leaf), key.name),
            errhint("First remove the rows of table \"%s\" that reference them.",
                    get_rel_name(key.child.table)),
            errforeignkey(key));
}

} // namespace uuidx::foreign_keys
