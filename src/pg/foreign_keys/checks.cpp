#include "pg/foreign_keys/checks.hpp"

#include "pg/foreign_keys/children.hpp"
#include "pg/foreign_keys/orphans.hpp"
#include "pg/guards/storage.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/pg_am.h"
#include "utils/acl.h"
#include "utils/rls.h"
}

namespace uuidx::foreign_keys {
namespace {

bool has_privilege(Oid table, AttrNumber column, AclMode privilege) {
    return pg_class_aclcheck(table, GetUserId(), privilege) == ACLCHECK_OK ||
           (column && pg_attribute_aclcheck(table, column, GetUserId(), privilege) == ACLCHECK_OK);
}

// "Key (id)=(1)", or only "Key" for a role that may not see the column. That is PostgreSQL's rule,
// here for both the table and the member that was written to.
const char *describe_key(const Column &column, Oid member, Datum value) {
    bool may_select = false;
    for (const Oid table : {column.table, member}) {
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

} // namespace

void refuse_yugabyte() {
    if (guards::uses_sql())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("uuidx's foreign keys are not supported on YugabyteDB"),
                errdetail("They lock rows and partitions in ways that only PostgreSQL has."));
}

void check_columns(const Column &child, const Column &parent, OnDelete on_delete) {
    require_owner(child.table);
    if (guards::guard_served_by(child.table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" belongs to a guard, and cannot have a foreign key",
                       get_rel_name(child.table)));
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

void check_rows(const ForeignKey &key, Oid member) {
    members_of(member, ShareRowExclusiveLock);
    members_of(key.parent.table, ShareRowExclusiveLock);
    if (const std::optional<Datum> orphan = find_orphan(key, guards::leaves_of(member, NoLock)))
        report_missing_parent(key, member, *orphan);
}

void report_missing_parent(const ForeignKey &key, Oid member, Datum value) {
    const char *described = describe_key(key.child, member, value);
    ereport(
        ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
        errmsg("insert or update on table \"%s\" violates foreign key constraint \"%s\"",
               get_rel_name(key.child.table), key.name),
        errdetail("%s is not present in table \"%s\".", described, get_rel_name(key.parent.table)),
        errforeignkey(key));
}

void report_still_referenced(const ForeignKey &key, Oid member, Datum id) {
    const char *described = describe_key(key.parent, member, id);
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

void refuse_if_referenced(const ForeignKey &key, List *members, List *ignored, const char *verb,
                          int sqlstate) {
    for (const ListCell &member : cells(members))
        if (get_rel_relkind(member.oid_value) == RELKIND_RELATION)
            if_referenced(key, member.oid_value, ignored, [&] {
                report_referenced_partition(key, member.oid_value, verb, sqlstate);
            });
}

} // namespace uuidx::foreign_keys
