#include "pg/guards/setup.hpp"

#include "pg/foreign_keys/ddl.hpp"
#include "pg/guards/barrier.hpp"
#include "pg/guards/calls.hpp"
#include "pg/guards/definition.hpp"
#include "pg/guards/ledger_table.hpp"
#include "pg/guards/query.hpp"
#include "pg/guards/upgrade.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "catalog/dependency.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_inherits.h"
#include "commands/extension.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"
}

namespace uuidx::guards {
namespace {

bool in_own_ddl;

const char *clipped(const char *name, int bytes) {
    return pnstrdup(name, pg_mbcliplen(name, int(strlen(name)), bytes));
}

// Triggers are named after the label, and must not collide with those that a partition has or
// inherits. The label is left short enough for their suffixes.
const char *choose_label(const Guard &guard) {
    constexpr int room = 32;
    const char *stem =
        clipped(OidIsValid(subject_index(guard))
                    ? subject_name(guard)
                    : psprintf("%s_%s", get_rel_name(guard.table), subject_name(guard)),
                room);
    List *family = find_all_inheritors(guard.table, NoLock, nullptr);
    for (int attempt = 0;; attempt++) {
        const char *label =
            psprintf("%s_%s%s", stem, guard.kind->function, attempt ? psprintf("%d", attempt) : "");
        bool taken = OidIsValid(find_ledger(guard.table, label));
        for (const ListCell &member : cells(family))
            taken |= find_guard(member.oid_value, label) != nullptr;
        if (!taken)
            return label;
    }
}

bool is_before_row(int16 type) {
    return TRIGGER_FOR_ROW(type) && TRIGGER_FOR_BEFORE(type);
}

// "AFTER INSERT OR UPDATE" and the like.
const char *sql_events(int16 type) {
    const char *events = nullptr;
    for (const auto &[bit, word] : {std::pair{TRIGGER_TYPE_INSERT, "INSERT"},
                                    {TRIGGER_TYPE_UPDATE, "UPDATE"},
                                    {TRIGGER_TYPE_DELETE, "DELETE"},
                                    {TRIGGER_TYPE_TRUNCATE, "TRUNCATE"}})
        if (type & bit)
            events = events ? psprintf("%s OR %s", events, word) : word;
    return psprintf("%s %s", TRIGGER_FOR_BEFORE(type) ? "BEFORE" : "AFTER", events);
}

// Creates the triggers that the guard lacks, and replaces those of 0.1.0. A trigger that is
// replaced keeps its name, by which a dump goes on to enable it, and stays disabled if it was.
void create_triggers(const Guard &guard) {
    List *existing = triggers_of(guard);
    for (const TriggerSpec &spec : guard.kind->triggers(guard)) {
        const TriggerRow *old = nullptr;
        for (const TriggerRow *trigger : items<TriggerRow>(existing))
            if ((trigger->type & TRIGGER_TYPE_EVENT_MASK & spec.type) &&
                !((trigger->type ^ spec.type) & ~TRIGGER_TYPE_EVENT_MASK))
                old = trigger;
        if (old && old->form && old->type == spec.type)
            continue;

        // The tilde spares most tables a rename by fire_last().
        const char *name =
            quote_identifier(old ? old->name
                                 : psprintf("%s%s_%s", is_before_row(spec.type) ? "~" : "",
                                            guard.label, spec.suffix));
        const char *table = sql_name(guard.table);
        run_ddl(guard.table, psprintf("CREATE %s TRIGGER %s %s ON %s FOR EACH %s %s "
                                      "EXECUTE FUNCTION uuidx_internal.%s(%s, %s)",
                                      old ? "OR REPLACE" : "", name, sql_events(spec.type), table,
                                      TRIGGER_FOR_ROW(spec.type) ? "ROW" : "STATEMENT",
                                      spec.when ? psprintf("WHEN (%s)", spec.when(guard)) : "",
                                      guard.kind->function, quote_literal_cstr(guard.label),
                                      quote_literal_cstr(guard.form)));
        if (old && old->enabled == TRIGGER_DISABLED)
            run_ddl(guard.table, psprintf("ALTER TABLE %s DISABLE TRIGGER %s", table, name));
    }
}

// The guard as DDL has left it.
const Guard &reread(const Guard &guard) {
    const Guard *found = guard_on(guard.table, guard);
    if (!found)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("guard \"%s\" has been dropped", guard.label));
    return *found;
}

// DROP TRIGGER would refuse too, but advise CASCADE.
void refuse_if_referenced(const Guard &guard) {
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard)))
        scan_dependents(TriggerRelationId, trigger->oid, [&](const FormData_pg_depend &depend) {
            if (depend.deptype == DEPENDENCY_NORMAL)
                ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                        errmsg("cannot drop guard \"%s\" on table \"%s\", because a foreign key "
                               "references it",
                               guard.label, get_rel_name(guard.table)),
                        errhint("Drop that first, with uuidx_drop_foreign_key."));
        });
}

// Taking a table over, Citus creates its triggers again on each shard or on a new table of the same
// name, which it enters into its catalog only afterwards.
List *tables_built_on; // in TopTransactionContext

void refuse_citus_at_commit(XactEvent event, void *) {
    List *tables = tables_built_on;
    tables_built_on = NIL;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        for (const ListCell &table : cells(tables))
            if (guards_on(table.oid_value))
                refuse_citus(table.oid_value);
}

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

void require_arguments(FunctionCallInfo fcinfo, int count) {
    for (int i = 0; i < std::min<int>(count, PG_NARGS()); i++)
        if (PG_ARGISNULL(i))
            ereport(
                ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("arguments of %s must not be null", get_func_name(fcinfo->flinfo->fn_oid)));
}

void refuse_citus(Oid table) {
    if (citus::is_distributed(table) || citus::is_internal_session())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" cannot both have a guard and be a Citus table",
                       get_rel_name(table)),
                errdetail("Its rows would be written to shards, each of which sees only its own."));
}

void refuse_unseen_rows(const Kind &kind, Oid table, Oid member) {
    if (get_rel_relkind(member) == RELKIND_FOREIGN_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" cannot have both %s and the foreign partition \"%s\"",
                       get_rel_name(table), kind.noun, get_rel_name(member)),
                errdetail("Rows can be written to a foreign table where no trigger sees them."));
    if (member != table && get_rel_relkind(table) == RELKIND_RELATION)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("table \"%s\" cannot have both %s and inheritance children",
                       get_rel_name(table), kind.noun),
                errdetail("Its triggers would not see the children's rows."));
}

void lock_for_guarding(const Kind &kind, Oid table) {
    lock_owned(table, ShareRowExclusiveLock);
    const char relkind = get_rel_relkind(table);
    if (relkind != RELKIND_RELATION && relkind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot add %s to relation \"%s\"", kind.noun, get_rel_name(table)),
                errdetail_relkind_not_supported(relkind));
    yugabyte::refuse_unsafe_writes("adding a guard");
    for (const ListCell &cell : cells(find_all_inheritors(table, ShareRowExclusiveLock, nullptr)))
        refuse_unseen_rows(kind, table, cell.oid_value);
}

Var *column_named(Oid table, const char *name) {
    HeapTuple tuple = SearchSysCacheCopyAttName(table, name);
    const auto *column = tuple ? reinterpret_cast<Form_pg_attribute>(GETSTRUCT(tuple)) : nullptr;
    if (!column || column->attnum <= 0)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("column \"%s\" of relation \"%s\" does not exist", name, get_rel_name(table)));
    if (column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a guard cannot use the virtual generated column \"%s\"", name));
    return makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0);
}

const char *sql_on(const Guard &guard, const char *row, const void *expression) {
    return sql_expression(guard.table, row, expression);
}

const char *sql_list_on(const Guard &guard, const char *row, List *expressions) {
    StringInfo sql = makeStringInfo();
    for (const Node *expression : items<Node>(expressions))
        appendStringInfo(sql, "%s%s", sql->len ? ", " : "", sql_on(guard, row, expression));
    return sql->data;
}

const char *sql_differs(const Guard &guard) {
    StringInfo pairs = makeStringInfo();
    for (const Node *subject : items<Node>(guard.subjects))
        appendStringInfo(pairs, "%s%s, %s", pairs->len ? ", " : "", sql_on(guard, "old", subject),
                         sql_on(guard, "new", subject));
    return psprintf("uuidx_internal.differs(%s)", pairs->data);
}

const Guard &make_parts(const Guard &definition) {
    const bool is_old = !definition.form;
    const Guard guard = is_old ? upgraded_definition(definition) : definition;
    create_triggers(guard);
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard)))
        if (trigger->enabled == TRIGGER_FIRES_ON_ORIGIN)
            run_ddl(guard.table, psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s",
                                          sql_name(guard.table), quote_identifier(trigger->name)));
    mark_triggers_checked(guard);
    fire_last(guard, guard.table);

    if (!OidIsValid(guard.ledger))
        create_ledger(reread(guard));
    else if (is_old && OidIsValid(guard.shape.constraint))
        upgrade_ledger(reread(guard));
    if (guard.kind->prepare)
        guard.kind->prepare(reread(guard));

    const Guard &made = reread(guard);
    LedgerShape shape{};
    if (const char *problem = check_ledger(made, &shape))
        report_unusable_ledger(made, problem);
    link_guard(made);
    lower_barrier(made.table, made.label);
    return reread(made);
}

const Guard &add_guard(const Kind &kind, Oid table, const char *form, List *subjects, Build build) {
    refuse_citus(table);
    Guard guard{};
    guard.kind = &kind;
    guard.form = form;
    guard.table = guard.relation = table;
    guard.subjects = subjects;
    for (const Guard *other : items<Guard>(guards_on(table)))
        if (other->kind == &kind && other->table == table && other->subjects &&
            equal(linitial(other->subjects), linitial(subjects)))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                    errmsg("%s \"%s\" of table \"%s\" already has a guard for %s",
                           OidIsValid(subject_index(guard)) ? "index" : "column",
                           subject_name(guard), get_rel_name(table), kind.noun));
    guard.label = choose_label(guard);
    if (build == Build::at_once)
        return build_guard(guard);
    mark_building(make_parts(guard).ledger);
    return reread(guard);
}

const Guard &build_guard(const Guard &definition) {
    lock_for_guarding(*definition.kind, definition.table);
    watch_transactions<refuse_citus_at_commit>();
    MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
    tables_built_on = lappend_oid(tables_built_on, definition.table);
    MemoryContextSwitchTo(caller);

    const Guard &guard = make_parts(definition);
    if (guard.kind->holds_oids && OidIsValid(definition.ledger))
        truncate_ledger(guard);
    catch_up(guard, leaves_of(guard.table), Cause::guard_built);
    if (guard.kind->holds_oids)
        set_stamp(guard.ledger);
    return reread(guard);
}

void catch_up(const Guard &guard, List *leaves, Cause cause) {
    List *armed = NIL;
    for (const ListCell &leaf : cells(leaves))
        if (const Guard *on_leaf = guard_on(leaf.oid_value, guard); on_leaf && on_leaf->armed)
            armed = lappend_oid(armed, leaf.oid_value);
    if (!armed)
        return;
    if (cause == Cause::rows_arrived && guard.state == State::damaged)
        require_whole(guard);
    LockRelationOid(guard.ledger, RowExclusiveLock);
    guard.kind->catch_up(reread(guard), armed, cause);
}

bool mark_checked(const TriggerRow &trigger) {
    struct Version {
        Oid trigger;
        CommandId command;
    };
    return trigger.command != InvalidCommandId &&
           is_first_in_transaction(Version{trigger.oid, trigger.command});
}

void mark_triggers_checked(const Guard &guard) {
    Guard on_member = guard;
    for (const ListCell &member : cells(find_all_inheritors(guard.relation, NoLock, nullptr))) {
        on_member.relation = member.oid_value;
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(on_member)))
            mark_checked(*trigger);
    }
}

void fire_last(const Guard &guard, Oid relation) {
    const char *ours = nullptr;
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(reread(guard))))
        if (is_before_row(trigger->type))
            ours = trigger->name;
    if (!ours)
        return;

    const char *last = ours;
    for (const ListCell &member : cells(find_all_inheritors(relation, NoLock, nullptr)))
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(member.oid_value)))
            if (is_before_row(trigger->type) && strcmp(trigger->name, last) > 0 &&
                !kind_of(trigger->function))
                last = trigger->name;
    const char *name = clipped(psprintf("%s~%s", last, guard.label), NAMEDATALEN - 1);
    if (last == ours || strcmp(name, last) <= 0)
        return;
    run_ddl(guard.table, psprintf("ALTER TRIGGER %s ON %s RENAME TO %s", quote_identifier(ours),
                                  sql_name(guard.table), quote_identifier(name)));
    mark_triggers_checked(reread(guard));
}

void drop_guard(const Guard &guard) {
    refuse_if_referenced(guard);
    for (const TriggerRow *trigger : items<TriggerRow>(triggers_of(guard)))
        run_ddl(guard.table, psprintf("DROP TRIGGER %s ON %s", quote_identifier(trigger->name),
                                      sql_name(guard.table)));
    lower_barrier(guard.table, guard.label);
    if (guard.kind->drop)
        guard.kind->drop(guard);
    if (OidIsValid(guard.ledger))
        run_ddl(guard.ledger, psprintf("DROP TABLE %s", sql_name(guard.ledger)));
    foreign_keys::after_guard_drop(guard.table);
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

namespace {

const Guard &labelled_guard(FunctionCallInfo fcinfo) {
    const Oid table = PG_GETARG_OID(0);
    const char *label = text_to_cstring(PG_GETARG_TEXT_PP(1));
    const Guard *guard = find_guard(table, label);
    if (!guard || guard->table != table)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("table \"%s\" has no guard \"%s\"", get_rel_name(table), label));
    return *guard;
}

} // namespace

SQL_FUNCTION(uuidx_rebuild_guard) {
    lock_owned(PG_GETARG_OID(0), ShareRowExclusiveLock);
    const Guard &guard = labelled_guard(fcinfo);
    if (!guard.subjects)
        require_whole(guard);
    if (OidIsValid(guard.ledger) && !is_protected(guard.ledger))
        protect_ledger(guard.ledger, guard.label);
    build_guard(guard);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_guard) {
    lock_owned(PG_GETARG_OID(0), AccessExclusiveLock);
    drop_guard(labelled_guard(fcinfo));
    PG_RETURN_VOID();
}
