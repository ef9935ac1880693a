#include "pg/guards/setup.hpp"

#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

bool in_setup;

// Triggers are named after the label, and must not collide with those that a partition has or
// inherits. The label is left short enough for their suffixes.
const char *choose_label(const Kind &kind, Oid table, const char *column) {
    constexpr int room = 32;
    const char *stem = psprintf("%s_%s", get_rel_name(table), column);
    stem = pnstrdup(stem, pg_mbcliplen(stem, int(strlen(stem)), room));

    List *family = find_all_inheritors(table, NoLock, nullptr);
    for (int attempt = 0;; attempt++) {
        const char *label =
            psprintf("%s_%s%s", stem, kind.function, attempt ? psprintf("%d", attempt) : "");
        bool taken = false;
        for (const ListCell &member : cells(family))
            scan_guard_triggers(member.oid_value, [&](HeapTuple, auto &, const char *other) {
                taken |= strcmp(other, label) == 0;
            });
        if (!taken)
            return label;
    }
}

} // namespace

bool setting_up() {
    return in_setup;
}

void run_ddl(const char *sql, Oid as_owner_of) {
    const bool outer = in_setup;
    in_setup = true;
    PG_TRY();
    OidIsValid(as_owner_of) ? query_as_owner(as_owner_of, sql) : query(sql);
    PG_FINALLY();
    in_setup = outer;
    PG_END_TRY();
}

void require_owner(Oid table) {
    if (!caller_owns(table))
        aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(table)),
                       get_rel_name(table));
}

void require_arguments(FunctionCallInfo fcinfo) {
    for (int i = 0; i < PG_NARGS(); i++)
        if (PG_ARGISNULL(i))
            ereport(
                ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("arguments of %s must not be null", get_func_name(fcinfo->flinfo->fn_oid)));
}

void refuse_foreign(const Kind &kind, Oid table, Oid partition) {
    if (get_rel_relkind(partition) == RELKIND_FOREIGN_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" cannot have both %s and the foreign partition \"%s\"",
                       get_rel_name(table), kind.noun, get_rel_name(partition)),
                errdetail("Rows can be written to a foreign table where no trigger sees them."));
}

void refuse_citus(Oid table) {
    if (citus::is_distributed(table) || citus::is_internal_session())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" cannot both have a guard and be a Citus table",
                       get_rel_name(table)),
                errdetail("Its rows would be written to shards, each of which sees only its own."));
}

void refuse_inheritance(const Kind &kind, Oid parent) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" cannot have both %s and inheritance children",
                   get_rel_name(parent), kind.noun),
            errdetail("Its triggers would not see the children's rows."));
}

Relation open_for_guarding(const Kind &kind, Oid table, const char *column) {
    // Once before the lock, so that a stranger cannot hold up the writers.
    require_owner(table);
    Relation relation = table_open(table, ShareRowExclusiveLock);
    require_owner(table);

    const char relkind = relation->rd_rel->relkind;
    if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot add %s to relation \"%s\"", kind.noun, get_rel_name(table)),
                errdetail_relkind_not_supported(relkind));
    refuse_citus(table);
    yugabyte::refuse_unsafe_writes("adding a guard");
    for (const ListCell &cell : cells(find_all_inheritors(table, ShareRowExclusiveLock, nullptr)))
        refuse_foreign(kind, table, cell.oid_value);
    if (relkind == RELKIND_RELATION && find_inheritance_children(table, NoLock))
        refuse_inheritance(kind, table);
    if (guard_on_column(kind, table, column))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("column \"%s\" of table \"%s\" already has a guard for %s", column,
                       get_rel_name(table), kind.noun));
    return relation;
}

Var *column_named(Relation table, const char *name) {
    const AttrNumber number = get_attnum(RelationGetRelid(table), name);
    if (number <= 0)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of relation \"%s\" does not exist", name,
                       RelationGetRelationName(table)));
    Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), number - 1);
    if (column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a guard cannot use the virtual generated column \"%s\"", name));
    return makeVar(1, number, column->atttypid, column->atttypmod, column->attcollation, 0);
}

void add_guard(const Kind &kind, Relation table, List *subjects,
               std::span<const TriggerSpec> triggers) {
    const Oid oid = RelationGetRelid(table);
    const char *column = get_attname(oid, guarded_column(subjects), false);
    const char *label = choose_label(kind, oid, column);
    const char *literal = quote_literal_cstr(label);
    table_close(table, NoLock);
    // A ledger may have outlived triggers that were dropped by hand.
    drop_unused_ledgers(oid);

    const char *on_new = psprintf("new.tableoid, %s", literal);
    const char *on_old = psprintf("old.tableoid, %s", literal);
    const char *pairs = nullptr;
    for (const ListCell &cell : cells(subjects)) {
        const auto subject_on = [&](const char *row) {
            return deparse_expression(static_cast<Node *>(cell.ptr_value),
                                      deparse_context_for(row, oid), true, false);
        };
        on_new = psprintf("%s, %s", on_new, subject_on("new"));
        on_old = psprintf("%s, %s", on_old, subject_on("old"));
        const char *pair = psprintf("%s, %s", subject_on("old"), subject_on("new"));
        pairs = pairs ? psprintf("%s, %s", pairs, pair) : pair;
    }

    for (const TriggerSpec &trigger : triggers) {
        // The tilde spares most tables a rename by fire_last().
        const bool before = strncmp(trigger.events, "BEFORE", 6) == 0;
        const char *name =
            quote_identifier(psprintf("%s%s_%s", before ? "~" : "", label, trigger.suffix));
        const char *when = trigger.when ? trigger.when({on_new, on_old, pairs}) : nullptr;
        run_ddl(psprintf("CREATE TRIGGER %s %s ON %s FOR EACH ROW %s "
                         "EXECUTE FUNCTION uuidx_internal.%s(%s)",
                         name, trigger.events, sql_name(oid),
                         when ? psprintf("WHEN (%s)", when) : "", kind.function, literal));
        run_ddl(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", sql_name(oid), name));
    }
    mark_triggers_seen(oid);

    Guard guard = named_guard(kind, oid, column);
    fire_last(guard, oid);
    if (!adopt(&guard)) {
        require_ledger(guard);
        catch_up(guard);
    }
}

void fire_last(const Guard &guard, Oid relation) {
    const auto is_before_row = [](int16 type) {
        return TRIGGER_FOR_ROW(type) && TRIGGER_FOR_BEFORE(type);
    };
    const char *ours = nullptr;
    scan_guard_triggers(guard.table, [&](HeapTuple, auto &trigger, const char *label) {
        if (is_before_row(trigger.tgtype) && strcmp(label, guard.label()) == 0)
            ours = pstrdup(NameStr(trigger.tgname));
    });
    if (!ours)
        return;

    const char *last = ours;
    for (const ListCell &member : cells(find_all_inheritors(relation, NoLock, nullptr)))
        scan_triggers(member.oid_value, [&](HeapTuple, TupleDesc, auto &trigger) {
            if (is_before_row(trigger.tgtype) && strcmp(NameStr(trigger.tgname), last) > 0 &&
                !kind_of(trigger.tgfoid))
                last = pstrdup(NameStr(trigger.tgname));
        });
    if (last == ours)
        return;
    const char *name = psprintf("%s~%s", last, guard.label());
    name = pnstrdup(name, pg_mbcliplen(name, int(strlen(name)), NAMEDATALEN - 1));
    if (strcmp(name, last) > 0) {
        run_ddl(psprintf("ALTER TRIGGER %s ON %s RENAME TO %s", quote_identifier(ours),
                         sql_name(guard.table), quote_identifier(name)),
                guard.table);
        mark_triggers_seen(guard.table);
    }
}

void drop_guard(const Kind &kind, Oid table, const char *column) {
    require_owner(table);
    LockRelationOid(table, AccessExclusiveLock);
    require_owner(table);
    const Guard guard = named_guard(kind, table, column);

    List *names = NIL;
    scan_guard_triggers(table, [&](HeapTuple, auto &trigger, const char *label) {
        if (strcmp(label, guard.label()) == 0)
            names = lappend(names, pstrdup(NameStr(trigger.tgname)));
    });
    for (const ListCell &name : cells(names))
        run_ddl(psprintf("DROP TRIGGER %s ON %s",
                         quote_identifier(static_cast<char *>(name.ptr_value)), sql_name(table)));
    if (OidIsValid(guard.ledger))
        run_ddl(psprintf("DROP TABLE %s", sql_name(guard.ledger)));
}

List *leaves_of(Oid table) {
    if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE)
        return list_make1_oid(table);
    List *leaves = NIL;
    for (const ListCell &cell : cells(find_all_inheritors(table, RowExclusiveLock, nullptr)))
        if (get_rel_relkind(cell.oid_value) == RELKIND_RELATION)
            leaves = lappend_oid(leaves, cell.oid_value);
    return leaves;
}

void catch_up(const Guard &guard) {
    for (const ListCell &leaf : cells(leaves_of(guard.table)))
        guard.kind->catch_up(guard, leaf.oid_value);
}

} // namespace uuidx::guards
