#include "pg/guards/upgrade.hpp"

#include "pg/global_unique/global_unique.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/storage.hpp"

extern "C" {
#include "tcop/deparse_utility.h"
}

namespace uuidx::guards {
namespace {

[[noreturn]] void ask_for_update() {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the uuidx library is newer than the extension in this database"),
            errhint("Run ALTER EXTENSION uuidx UPDATE."));
}

// An old registry holds every id as it is, and has a column for each partition key. All of its
// columns stay, empty, so that data that was dumped or is published with them still loads.
void rekey_registry(const Guard &guard, Oid key) {
    const LedgerLayout layout = guard.kind->layout(guard);
    truncate_ledger(guard);
    alter_table(guard.ledger,
                psprintf("DROP CONSTRAINT %s", quote_identifier(get_constraint_name(key))));
    auto *id = static_cast<LedgerColumn *>(linitial(layout.columns));
    if (get_atttype(guard.ledger, 1) == id->type)
        id->name = get_attname(guard.ledger, 1, false);
    else
        alter_table(guard.ledger,
                    psprintf("ADD COLUMN %s %s", quote_identifier(id->name), sql_type(id->type)));
    alter_table(guard.ledger, psprintf("ADD %s", sql_ledger_key(layout)));
}

} // namespace

int old_trigger_count(const Guard &guard) {
    if (guard.kind == &global_unique)
        return 2;
    return get_rel_relkind(guard.table) == RELKIND_PARTITIONED_TABLE ? 4 : 3;
}

// Global uniqueness had the partition keys as further subjects.
Guard upgraded_definition(const Guard &guard) {
    Guard upgraded = guard;
    upgraded.form = column_form;
    if (guard.kind == &global_unique)
        upgraded.subjects = list_make1(linitial(guard.subjects));
    return upgraded;
}

void upgrade_ledger(const Guard &guard) {
    if (guard.kind == &global_unique)
        rekey_registry(guard, guard.shape.constraint);
    if (uses_sql())
        return;
    alter_table(guard.ledger,
                psprintf("REPLICA IDENTITY DEFAULT, ALTER %s DROP NOT NULL, ALTER %s DROP NOT NULL",
                         quote_identifier(get_attname(guard.ledger, 1, false)),
                         quote_identifier(get_attname(guard.ledger, 2, false))));
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

// Called by an old guard's triggers, which a parallel restore creates while it still loads rows.
SQL_FUNCTION(uuidx_note_id) {
    when_arguments(fcinfo);
    for (const Guard *guard : items<Guard>(guards_on(PG_GETARG_OID(0))))
        begin_write(*guard);
    PG_RETURN_BOOL(false);
}

// The rest is called by 0.1.0's catalog, between "make install" and the update.

SQL_FUNCTION(uuidx_tend_guards) {
    const auto *command = reinterpret_cast<CollectedCommand *>(PG_GETARG_POINTER(1));
    if (command->type != SCT_Grant &&
        (guards_on(PG_GETARG_OID(0)) || guard_served_by(PG_GETARG_OID(0))))
        ask_for_update();
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_link_ledger) {
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_guarded_column) {
    ask_for_update();
}

SQL_FUNCTION(uuidx_ledger_of) {
    ask_for_update();
}
