#include "pg/guards/ledger_table.hpp"

#include "pg/guards/ledger_lookup.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/storage.hpp"

extern "C" {
#include "commands/defrem.h"
#include "storage/lmgr.h"
#include "utils/ruleutils.h"
}

namespace uuidx::guards {

// pg_repack passes over a table that has no primary key and no NOT NULL columns. On YugabyteDB, the
// primary key is how a table is stored, and any other index is a second write.
const char *sql_ledger_key(const LedgerLayout &layout) {
    StringInfo columns = makeStringInfo();
    for (const ListCell &position : cells(layout.key))
        appendStringInfo(columns, "%s%s", columns->len ? ", " : "",
                         quote_identifier(layout.column(position.int_value).name));
    return psprintf("%s (%s)",
                    layout.key_has_nulls ? "UNIQUE NULLS NOT DISTINCT"
                    : uses_sql()         ? "PRIMARY KEY"
                                         : "UNIQUE",
                    columns->data);
}

void protect_ledger(Oid ledger, const char *label) {
    const char *name = sql_name(ledger);
    const char *action =
        psprintf("EXECUTE FUNCTION uuidx_internal.protect_ledger(%s)", quote_literal_cstr(label));
    run_ddl(ledger,
            psprintf("CREATE OR REPLACE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON %s "
                     "FOR EACH ROW %s",
                     name, action));
    run_ddl(ledger,
            psprintf("CREATE OR REPLACE TRIGGER refill AFTER TRUNCATE ON %s %s", name, action));
    alter_table(ledger, "ENABLE ALWAYS TRIGGER discard, ENABLE ALWAYS TRIGGER refill");
}

// The caller creates it, because the table's owner need not have the right to create in the schema.
void create_ledger(const Guard &guard) {
    const LedgerLayout layout = guard.kind->layout(guard);
    if (!layout.columns)
        ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("the triggers of guard \"%s\" on table \"%s\" were not made by uuidx",
                       guard.label, get_rel_name(guard.table)));
    StringInfo columns = makeStringInfo();
    for (const LedgerColumn *column : items<LedgerColumn>(layout.columns))
        appendStringInfo(columns, "%s %s%s%s, ", quote_identifier(column->name),
                         sql_type(column->type), OidIsValid(column->collation) ? " COLLATE " : "",
                         OidIsValid(column->collation) ? generate_collation_name(column->collation)
                                                       : "");

    const Oid schema = get_rel_namespace(guard.table);
    const bool by_index = OidIsValid(subject_index(guard));
    const char *own_name = ChooseRelationName(
        by_index ? subject_name(guard) : get_rel_name(guard.table),
        by_index ? nullptr : subject_name(guard), guard.kind->ledger, schema, false);
    const char *name = quote_qualified_identifier(get_namespace_name(schema), own_name);
    run_ddl(guard.table,
            psprintf("CREATE TABLE %s (%s%s, "
                     "CONSTRAINT %s CHECK (%s::regclass::oid <> %s::regclass::oid)) %s",
                     name, columns->data, sql_ledger_key(layout), quote_identifier(guard.label),
                     quote_literal_cstr(sql_name(guard.table)), quote_literal_cstr(name),
                     uses_sql() ? "" : "USING heap"));

    const Oid ledger = get_relname_relid(own_name, schema);
    // In a publication, SQL may not update a table that has no replica identity.
    if (uses_sql() && layout.key_has_nulls)
        alter_table(ledger, "REPLICA IDENTITY FULL");
    protect_ledger(ledger, guard.label);
    run_ddl(ledger,
            psprintf("COMMENT ON TABLE %s IS 'kept by uuidx for %s; other writes are discarded'",
                     name, guard.kind->noun));
    if (const char *revoke = sql_revoke_from_others(ledger))
        run_ddl(ledger, revoke);

    Guard with_ledger = guard;
    with_ledger.ledger = ledger;
    follow_table(with_ledger);
}

void follow_table(const Guard &guard) {
    const Form_pg_class table = class_row(guard.table), ledger = class_row(guard.ledger);
    if (ledger->relowner != table->relowner)
        alter_table(
            guard.ledger,
            psprintf("OWNER TO %s", quote_identifier(GetUserNameFromId(table->relowner, false))));
    // With no policies, row security hides the whole ledger from a role that has a blanket grant.
    if (table->relrowsecurity && !ledger->relrowsecurity)
        alter_table(guard.ledger, "ENABLE ROW LEVEL SECURITY");
}

void truncate_ledger(const Guard &guard) {
    LockRelationOid(guard.ledger, AccessExclusiveLock);
    if (const char *problem = check_ledger_triggers(guard.ledger))
        report_unusable_ledger(guard, problem);
    run_ddl(guard.ledger, psprintf("TRUNCATE ONLY %s", sql_name(guard.ledger)));
}

} // namespace uuidx::guards
