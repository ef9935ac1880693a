#include "pg/guards/own_ddl.hpp"

#include "pg/guards/query.hpp"

extern "C" {
#include "commands/extension.h"
}

namespace uuidx::guards {
namespace {

bool in_own_ddl;

} // namespace

bool is_own_ddl() {
    return in_own_ddl;
}

void run_ddl(Oid relation, const char *sql) {
    const bool was_own_ddl = in_own_ddl, was_creating_extension = creating_extension;
    in_own_ddl = true;
    // What the update script makes for a guard must not become a part of the extension.
    creating_extension = false;
    PG_TRY();
    if (caller_owns(relation))
        query(sql);
    else
        query_as_owner(relation, sql);
    PG_FINALLY();
    in_own_ddl = was_own_ddl;
    creating_extension = was_creating_extension;
    PG_END_TRY();
}

void alter_table(Oid table, const char *action) {
    run_ddl(table, psprintf("ALTER TABLE %s %s", sql_name(table), action));
}

void drop_trigger(Oid table, const char *name) {
    run_ddl(table, psprintf("DROP TRIGGER %s ON %s", quote_identifier(name), sql_name(table)));
}

} // namespace uuidx::guards
