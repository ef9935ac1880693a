// Adding, dropping and describing foreign keys.
#include "pg/foreign_keys/checks.hpp"
#include "pg/foreign_keys/ddl.hpp"
#include "pg/foreign_keys/orphans.hpp"
#include "pg/foreign_keys/parts.hpp"
#include "pg/global_unique/global_unique.hpp"
#include "pg/global_unique/key.hpp"
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "funcapi.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
}

namespace uuidx::foreign_keys {
namespace {

Column column_named(Oid table, const char *name) {
    class_row(table); // raises an error if there is no such table
    const Var *column = guards::column_named(table, name);
    return {table, column->varattno, getBaseType(column->vartype)};
}

const guards::Guard &require_guard(const Column &parent) {
    const guards::Guard *guard = guards::unique_guard_on(parent.table, parent.number);
    if (!guard)
        ereport(ERROR, errcode(ERRCODE_INVALID_FOREIGN_KEY),
                errmsg("column \"%s\" of table \"%s\" is not globally unique", parent.name(),
                       get_rel_name(parent.table)),
                get_rel_relkind(parent.table) == RELKIND_PARTITIONED_TABLE
                    ? errhint("Call uuidx_add_global_unique first.")
                    : errhint("A table that is not partitioned takes an ordinary foreign key."));
    return *guard;
}

const ForeignKey &create_definition(const Column &child, const Column &parent, OnDelete on_delete) {
    const char *name = ChooseConstraintName(get_rel_name(child.table), child.name(), "fkey",
                                            get_rel_namespace(child.table), NIL);
    guards::run_ddl(
        child.table,
        psprintf(
            "CREATE CONSTRAINT TRIGGER %s AFTER INSERT ON %s FOR EACH ROW "
            "WHEN (uuidx_internal.may_lack_parent(new.tableoid, new.%s, %s::pg_catalog.regclass)) "
            "EXECUTE FUNCTION uuidx_internal.%s('%s', %s)",
            quote_identifier(name), sql_name(child.table), quote_identifier(child.name()),
            quote_literal_cstr(sql_name(parent.table)), child_function,
            on_delete_words[size_t(on_delete)], quote_literal_cstr(tag_of(parent))));
    CacheInvalidateRelcacheByRelid(parent.table);
    CommandCounterIncrement();
    return *key_named(child.table, name);
}

// A call of one of the extension's functions on the column, with further arguments if any.
const char *sql_call(const char *function, const Column &column, const char *more = "") {
    Oid schema = InvalidOid;
    scan_catalog(ExtensionRelationId, ExtensionOidIndexId,
                 {{Anum_pg_extension_oid, get_extension_oid("uuidx", false)}},
                 [&](HeapTuple tuple, TupleDesc) {
                     schema = reinterpret_cast<Form_pg_extension>(GETSTRUCT(tuple))->extnamespace;
                 });
    return psprintf(
        "SELECT %s(%s, %s%s)", quote_qualified_identifier(get_namespace_name(schema), function),
        quote_literal_cstr(sql_name(column.table)), quote_literal_cstr(column.name()), more);
}

struct Status {
    const char *state;
    const char *problem;
    const char *fix;
};

Status incomplete_status(const ForeignKey &key) {
    const char *drop = sql_call("uuidx_drop_foreign_key", key.child);
    if (!key.parent.number)
        return {"incomplete", "The referenced column is missing.", drop};

    const char *more =
        psprintf(", %s, %s, '%s'", quote_literal_cstr(sql_name(key.parent.table)),
                 quote_literal_cstr(key.parent.name()), on_delete_words[size_t(key.on_delete)]);
    const char *redo = psprintf("%s; %s", drop, sql_call("uuidx_add_foreign_key", key.child, more));
    if (guard_of(key))
        return {"incomplete", "Some of its triggers are missing.", redo};

    const bool has_guard =
        guards::guard_on_column(guards::global_unique, key.parent.table, key.parent.name());
    const char *mend =
        sql_call(has_guard ? "uuidx_verify_global_unique" : "uuidx_add_global_unique", key.parent);
    return {"incomplete", "The referenced column has no guard, or one that is not whole.",
            psprintf("%s; %s", mend, redo)};
}

Status status_of(const ForeignKey &key) {
    if (!is_whole(key))
        return incomplete_status(key);
    if (List *triggers = disabled_triggers(key))
        return {"disabled", "Some of its triggers are disabled.",
                guards::sql_enable(triggers, "ENABLE")};
    return {"whole", nullptr, nullptr};
}

} // namespace
} // namespace uuidx::foreign_keys

using namespace uuidx;
using namespace uuidx::foreign_keys;

SQL_FUNCTION(uuidx_add_foreign_key) {
    guards::require_arguments(fcinfo);
    refuse_yugabyte();
    const char *word = text_to_cstring(PG_GETARG_TEXT_PP(4));
    const std::optional<OnDelete> on_delete = parse_on_delete(word);
    if (!on_delete)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unrecognized value for on_delete: \"%s\"", word),
                errhint("Valid values are \"no action\", \"cascade\" and \"set null\"."));

    // The columns are checked once before the locks, so that a stranger cannot hold up the writers.
    const auto checked_columns = [&] {
        const std::array columns{column_named(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1))),
                                 column_named(PG_GETARG_OID(2), NameStr(*PG_GETARG_NAME(3)))};
        check_columns(columns[0], columns[1], *on_delete);
        return columns;
    };
    for (const Column &column : checked_columns())
        members_of(column.table, ShareRowExclusiveLock);
    const auto [child, parent] = checked_columns();

    guards::refuse_citus(child.table);
    if (const Oid leaf = unindexed_leaf(require_guard(parent)))
        ereport(WARNING,
                errmsg("partition \"%s\" has no index that begins with column \"%s\"",
                       get_rel_name(leaf), parent.name()),
                errdetail("Each check of the foreign key will scan a partition."));
    if (const ForeignKey *existing = key_on_column(child.table, child.number))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("column \"%s\" of table \"%s\" already has foreign key \"%s\"", child.name(),
                       get_rel_name(child.table), existing->name));

    add_table_parts(child, parent);
    add_leaf_parts(members_of(parent.table, NoLock));
    const ForeignKey &key = create_definition(child, parent, *on_delete);
    if (List *triggers = disabled_triggers(key))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the foreign key needs triggers that are disabled"),
                errhint("Run %s.", guards::sql_enable(triggers, "ENABLE")));
    complete(key);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_foreign_key) {
    guards::require_arguments(fcinfo);
    lock_owned(PG_GETARG_OID(0), AccessExclusiveLock);
    const Column child = column_named(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
    const ForeignKey *key = key_on_column(child.table, child.number);
    if (!key)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("column \"%s\" of table \"%s\" has no foreign key of uuidx's", child.name(),
                       get_rel_name(child.table)));

    List *parent_members = members_of(key->parent.table, AccessExclusiveLock);
    guards::drop_trigger(child.table, key->name);
    drop_unused_parts(list_append_unique_oid(parent_members, child.table));
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_describe_foreign_key) {
    const ForeignKey *key = key_named(PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1)));
    if (!key)
        PG_RETURN_NULL();
    const Status status = status_of(*key);
    std::array<const char *, 7> columns{key->child.name(),  psprintf("%u", key->parent.table),
                                        key->parent.name(), on_delete_words[size_t(key->on_delete)],
                                        status.state,       status.problem,
                                        status.fix};
    TupleDesc shape;
    get_call_result_type(fcinfo, nullptr, &shape);
    PG_RETURN_DATUM(HeapTupleGetDatum(BuildTupleFromCStrings(TupleDescGetAttInMetadata(shape),
                                                             const_cast<char **>(columns.data()))));
}
