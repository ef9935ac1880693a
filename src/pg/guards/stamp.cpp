#include "pg/guards/stamp.hpp"

#include "pg/guards/catalog.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/storage.hpp"

namespace uuidx::guards {
namespace {

constexpr const char *building_mark = "uuidx_building";

// YugabyteDB's backups keep dropped columns. There the stamp is a constraint named after the OID.
const char *oid_stamp(Oid ledger) {
    return psprintf("uuidx_stamp_%u", ledger);
}

bool has_constraint(Oid ledger, const char *name) {
    return OidIsValid(get_relation_constraint_oid(ledger, name, true));
}

} // namespace

bool is_marked_building(Oid ledger) {
    return has_constraint(ledger, building_mark);
}

void mark_building(Oid ledger) {
    alter_table(ledger, psprintf("ADD CONSTRAINT %s CHECK (true)", building_mark));
}

bool has_stamp(Oid ledger) {
    bool found = has_constraint(ledger, oid_stamp(ledger));
#ifndef UUIDX_YUGABYTE
    scan_catalog(AttributeRelationId, AttributeRelidNumIndexId,
                 {{Anum_pg_attribute_attrelid, ledger}}, [&](HeapTuple tuple, TupleDesc) {
                     found |= reinterpret_cast<Form_pg_attribute>(GETSTRUCT(tuple))->attisdropped;
                 });
#endif
    return found;
}

void set_stamp(Oid ledger) {
    if (is_marked_building(ledger))
        alter_table(ledger, psprintf("DROP CONSTRAINT %s", building_mark));
    if (has_stamp(ledger))
        return;
    if (uses_sql())
        return alter_table(ledger, psprintf("ADD CONSTRAINT %s CHECK (true)", oid_stamp(ledger)));
    alter_table(ledger, "ADD COLUMN uuidx_stamp boolean");
    alter_table(ledger, "DROP COLUMN uuidx_stamp");
}

} // namespace uuidx::guards
