// Making a guard's ledger, and tying it to the table.
#include "pg/guards/setup.hpp"

#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "commands/defrem.h"
#include "nodes/nodeFuncs.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

// Ledgers hold base types, so that no domain's constraint runs on them.
const char *column_type(const Node *subject) {
    const char *type = sql_type(getBaseType(exprType(subject)));
    const Oid collation = exprCollation(subject);
    return OidIsValid(collation)
               ? psprintf("%s COLLATE %s", type, generate_collation_name(collation))
               : type;
}

// The ledger's columns and its key, as CREATE TABLE takes them.
const char *ledger_definition(const Guard &guard) {
    Relation table = table_open(guard.table, NoLock);
    List *subjects = subjects_of(table, guard.label());
    table_close(table, NoLock);

    const Kind &kind = *guard.kind;
    const char *columns = nullptr;
    const char *key = kind.own_column;
    for (int i = 0; i < list_length(subjects); i++) {
        auto *subject = static_cast<Node *>(list_nth(subjects, i));
        const char *name = IsA(subject, Var)
                               ? quote_identifier(get_attname(
                                     guard.table, castNode(Var, subject)->varattno, false))
                               : psprintf("uuidx_key_%d", i);
        if (i == 0) {
            columns = psprintf("%s %s %s, %s %s NOT NULL", name,
                               OidIsValid(kind.first_type) ? sql_type(kind.first_type)
                                                           : column_type(subject),
                               kind.keyed_by_first ? "PRIMARY KEY" : "NOT NULL", kind.own_column,
                               sql_type(kind.own_type));
        } else {
            columns = psprintf("%s, %s %s", columns, name, column_type(subject));
            key = psprintf("%s, %s", name, key);
        }
    }
    return kind.keyed_by_first ? columns
                               : psprintf("%s, UNIQUE NULLS NOT DISTINCT (%s)", columns, key);
}

// The caller creates it, because the table's owner need not have the right to create in the schema.
void create_ledger(Guard *guard) {
    const Oid schema = get_rel_namespace(guard->table);
    const char *own_name =
        ChooseRelationName(get_rel_name(guard->table), column_name(*guard, guard->table),
                           guard->kind->ledger, schema, false);
    const char *name = quote_qualified_identifier(get_namespace_name(schema), own_name);
    const char *label = quote_literal_cstr(guard->label());

    const char *definition = ledger_definition(*guard);
    run_ddl(psprintf(
        "CREATE TABLE %s (%s, CONSTRAINT %s CHECK (%s::regclass::oid <> %s::regclass::oid))", name,
        definition, quote_identifier(guard->label()), quote_literal_cstr(sql_name(guard->table)),
        quote_literal_cstr(name)));
    guard->ledger = get_relname_relid(own_name, schema);

    // Without a replica identity, a publication of all tables would make every update an error.
    if (!guard->kind->keyed_by_first)
        run_ddl(psprintf("ALTER TABLE %s REPLICA IDENTITY FULL", name));
    run_ddl(psprintf("CREATE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW "
                     "EXECUTE FUNCTION uuidx_internal.protect_ledger(%s)",
                     name, label));
    run_ddl(psprintf("CREATE TRIGGER refill AFTER TRUNCATE ON %s "
                     "EXECUTE FUNCTION uuidx_internal.protect_ledger(%s)",
                     name, label));
    run_ddl(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER discard, ENABLE ALWAYS TRIGGER refill",
                     name));
    run_ddl(psprintf("COMMENT ON TABLE %s IS 'kept by uuidx for %s; other writes are discarded'",
                     name, guard->kind->noun));
    if (const char *revoke = sql_revoke_from_others(guard->ledger))
        run_ddl(revoke);
    follow_table(*guard);
    *guard = *find_guard(guard->table, guard->label());
}

bool depends_on_key(Oid trigger) {
    bool found = false;
    scan_catalog(DependRelationId, DependDependerIndexId,
                 {{Anum_pg_depend_classid, TriggerRelationId}, {Anum_pg_depend_objid, trigger}},
                 [&](HeapTuple tuple, TupleDesc) {
                     found |= reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple))->refclassid ==
                              ConstraintRelationId;
                 });
    return found;
}

// Records the dependencies that SQL has no words for: the ledger goes with the table, and the
// triggers with the column. They need the ledger's key, which makes pg_dump restore that first.
void link(const Guard &guard) {
    // YugabyteDB refuses to write its catalogs outside DDL.
    if (yugabyte::running())
        return;
    ObjectAddress table, ledger, key;
    ObjectAddressSet(table, RelationRelationId, guard.table);
    ObjectAddressSet(ledger, RelationRelationId, guard.ledger);
    ObjectAddressSet(key, ConstraintRelationId, guard.key);

    Relation relation = table_open(guard.table, AccessShareLock);
    List *subjects = subjects_of(relation, guard.label());
    table_close(relation, NoLock);

    if (!is_linked(guard.ledger, guard.table))
        recordDependencyOn(&ledger, &table, DEPENDENCY_AUTO);
    scan_guard_triggers(guard.table, [&](HeapTuple, auto &row, const char *label) {
        if (strcmp(label, guard.label()) != 0 || depends_on_key(row.oid))
            return;
        ObjectAddress trigger, column;
        ObjectAddressSet(trigger, TriggerRelationId, row.oid);
        ObjectAddressSubSet(column, RelationRelationId, guard.table, guarded_column(subjects));
        recordDependencyOn(&trigger, &key, DEPENDENCY_NORMAL);
        recordDependencyOn(&trigger, &column, DEPENDENCY_AUTO);
        recordDependencyOnSingleRelExpr(&trigger, reinterpret_cast<Node *>(subjects), guard.table,
                                        DEPENDENCY_NORMAL, DEPENDENCY_NORMAL, false);
    });
    CommandCounterIncrement();
}

} // namespace

void require_ledger(const Guard &guard) {
    if (!OidIsValid(guard.key))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the %s of guard \"%s\" on table \"%s\" is missing", guard.kind->ledger,
                       guard.label(), get_rel_name(guard.table)),
                errhint("Drop the guard and add it again."));
}

bool adopt(Guard *guard) {
    const bool missing = !OidIsValid(guard->ledger);
    // A parallel restore may add the key later, which brings us here again.
    if (!missing && !OidIsValid(guard->key))
        return false;
    if (!missing && (yugabyte::running() || is_linked(guard->ledger, guard->table))) {
        link(*guard);
        return false;
    }

    LockRelationOid(guard->table, ShareRowExclusiveLock);
    if (missing)
        create_ledger(guard);
    else if (guard->kind->rebuilt_on_restore)
        run_ddl(psprintf("TRUNCATE %s", sql_name(guard->ledger)), guard->ledger);
    link(*guard);
    catch_up(*guard);
    return true;
}

void link_after_upgrade(const Guard &guard) {
    if (OidIsValid(guard.key) && !XactReadOnly && !is_linked(guard.ledger, guard.table))
        link(guard);
}

void keep_owner_privileges(Oid ledger) {
    constexpr AclMode needed = ACL_SELECT | ACL_INSERT | ACL_UPDATE | ACL_DELETE | ACL_TRUNCATE;
    if (pg_class_aclmask(ledger, owner_of(ledger), needed, ACLMASK_ALL) != needed)
        run_ddl(psprintf("GRANT ALL ON %s TO CURRENT_USER", sql_name(ledger)), ledger);
}

void follow_table(const Guard &guard) {
    if (!OidIsValid(guard.ledger))
        return;
    if (const Oid owner = owner_of(guard.table); owner_of(guard.ledger) != owner)
        run_ddl(psprintf("ALTER TABLE %s OWNER TO %s", sql_name(guard.ledger),
                         quote_identifier(GetUserNameFromId(owner, false))));
    keep_owner_privileges(guard.ledger);
    // With no policies, row security hides the whole ledger from a role that has a blanket grant.
    if (class_row(guard.table)->relrowsecurity && !class_row(guard.ledger)->relrowsecurity)
        run_ddl(psprintf("ALTER TABLE %s ENABLE ROW LEVEL SECURITY", sql_name(guard.ledger)));
}

void drop_unused_ledgers(Oid table) {
    for (const ListCell &ledger : cells(ledgers_mentioning(table)))
        if (is_linked(ledger.oid_value, table) && !guard_served_by(ledger.oid_value))
            run_ddl(psprintf("DROP TABLE %s", sql_name(ledger.oid_value)));
}

} // namespace uuidx::guards
