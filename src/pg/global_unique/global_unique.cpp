// Adding, dropping and verifying global uniqueness.
#include "pg/global_unique/global_unique.hpp"

#include "pg/global_unique/check.hpp"
#include "pg/global_unique/key.hpp"
#include "pg/global_unique/unwritable.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/triggers.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/index.h"

#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/syscache.h"
#include "utils/typcache.h"
}

namespace uuidx::guards {
namespace {

constexpr const char *partition_column = "uuidx_partition";

// An index's expressions or predicate as its creator wrote them. The relation cache has them with
// constants folded, for which it would run the owner's functions as the caller.
Node *stored_expression(Relation index, AttrNumber column) {
    bool is_null;
    const Datum source = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, column, &is_null);
    return is_null ? nullptr : static_cast<Node *>(stringToNode(TextDatumGetCString(source)));
}

// All columns of the index as expressions on its table, each with the index's collation.
List *index_columns(Relation index) {
    const Oid table = index->rd_index->indrelid;
    Node *const *next =
        items<Node>(reinterpret_cast<List *>(stored_expression(index, Anum_pg_index_indexprs)))
            .data();
    List *columns = NIL;
    for (int i = 0; i < index->rd_index->indnatts; i++) {
        const AttrNumber number = index->rd_index->indkey.values[i];
        Node *column =
            number
                ? reinterpret_cast<Node *>(column_named(table, get_attname(table, number, false)))
                : *next++;
        if (i < index->rd_index->indnkeyatts && index->rd_indcollation[i] != exprCollation(column))
            column = reinterpret_cast<Node *>(allocate(CollateExpr{
                {T_CollateExpr}, reinterpret_cast<Expr *>(column), index->rd_indcollation[i], -1}));
        columns = lappend(columns, column);
    }
    return columns;
}

const char *sql_note_key(const Guard &guard) {
    const char *call = "uuidx_internal.note_key(new.tableoid";
    const char *subject = sql_on(guard, "new", linitial(guard.subjects));
    if (!OidIsValid(subject_index(guard)))
        return psprintf("%s, %s)", call, subject);

    Relation index = index_open(subject_index(guard), AccessShareLock);
    List *key = list_truncate(index_columns(index), index->rd_index->indnkeyatts);
    const Node *predicate = stored_expression(index, Anum_pg_index_indpred);
    index_close(index, NoLock);
    return psprintf("%s%s, %s, %s)",
                    predicate ? psprintf("(%s) AND ", sql_on(guard, "new", predicate)) : "", call,
                    subject, sql_list_on(guard, "new", key));
}

constexpr std::array triggers{
    TriggerSpec{"insert", TRIGGER_TYPE_ROW | TRIGGER_TYPE_AFTER | TRIGGER_TYPE_INSERT,
                sql_note_key},
    // No UPDATE OF: that would miss what a BEFORE trigger changes.
    TriggerSpec{"update", defining_type,
                [](const Guard &guard) -> const char * {
                    return psprintf("%s AND %s", sql_differs(guard), sql_note_key(guard));
                }},
};

// The partition comes second, as in the registries of 0.1.0.
LedgerLayout registry_layout(const Guard &guard) {
    const Key &key = key_of(guard);
    LedgerLayout layout{NIL, NIL, 1, false};
    for (int i = 0; i < key.count(); i++) {
        const KeyPart &part = key.parts[i];
        const char *name = part.encoding != Encoding::plain   ? psprintf("uuidx_hash_%d", i + 1)
                           : OidIsValid(subject_index(guard)) ? psprintf("uuidx_key_%d", i + 1)
                                                              : subject_name(guard);
        layout.key = lappend_int(layout.key, list_length(layout.columns));
        layout.columns = lappend(
            layout.columns, allocate(LedgerColumn{name, part.stored_type, part.stored_collation}));
        if (i == 0)
            layout.columns = lappend(layout.columns,
                                     allocate(LedgerColumn{partition_column, OIDOID, InvalidOid}));
    }
    return layout;
}

// The index of a registry cannot be rebuilt from within the registry's TRUNCATE trigger.
void claim_rows(const Guard &guard, List *leaves, Cause cause) {
    if (cause == Cause::guard_built && DatumGetInt32(pg_trigger_depth(nullptr)) == 0)
        fill_registry(guard, leaves);
    else
        claim_leaves(guard, leaves);
}

bool can_be_key(Oid type) {
    return OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr) &&
           !type_is_rowtype(type) && OidIsValid(get_array_type(getBaseType(type))) &&
           get_typtype(type) != TYPTYPE_PSEUDO;
}

constexpr const char *key_type_rule =
    "It takes a scalar type that has a default B-tree operator class.";

List *column_subjects(const Target &target) {
    Var *column = column_named(target.table, target.column);
    if (!can_be_key(column->vartype))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a column of type %s cannot be made globally unique",
                       format_type_be(column->vartype)),
                errdetail_internal("%s", key_type_rule));
    return list_make1(column);
}

// Why a guard cannot take its key from the index, or null.
const char *find_obstacle(Relation index, List *columns) {
    if (!is_btree(index->rd_rel->relam))
        return "It is not a B-tree index.";
    if (!index->rd_index->indisvalid)
        return "It is not valid yet.";
    if (index->rd_index->indisunique)
        return "It is unique, so its key is unique across all partitions already.";
    if (index->rd_index->indnullsnotdistinct)
        return "It says NULLS NOT DISTINCT, but to a guard NULLs are distinct.";
    for (int i = 0; i < index->rd_index->indnkeyatts; i++) {
        const Oid type = exprType(items<Node>(columns)[i]), indexed = index->rd_opcintype[i];
        if (!can_be_key(type))
            return psprintf("Its column %d is of type %s. %s", i + 1, format_type_be(type),
                            key_type_rule);
        if (get_opfamily_member(index->rd_opfamily[i], indexed, indexed, BTEqualStrategyNumber) !=
            lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr)
            return psprintf("The operator class of its column %d has an equality of its own.",
                            i + 1);
    }
    return nullptr;
}

// The columns under INCLUDE are subjects too. PostgreSQL then refuses to change their types, for
// which it would drop the index, and the guard with it, and make the index anew.
List *index_subjects(const Target &target) {
    Relation index = index_open(target.index, AccessShareLock);
    List *columns = index_columns(index);
    const char *obstacle = find_obstacle(index, columns);
    List *subjects = list_make1(makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid),
                                          ObjectIdGetDatum(target.index), false, true));
    columns = lappend(columns, stored_expression(index, Anum_pg_index_indpred));
    index_close(index, NoLock);

    for (const Var *column : items<Var>(pull_var_clause(reinterpret_cast<Node *>(columns), 0)))
        if (column->varattno <= 0)
            obstacle = "It uses the whole row.";
        else
            subjects = list_append_unique(
                subjects,
                column_named(target.table, get_attname(target.table, column->varattno, false)));
    if (!obstacle)
        obstacle = find_unwritable(reinterpret_cast<Node *>(columns));
    if (2 * list_length(subjects) > FUNC_MAX_ARGS)
        obstacle = psprintf("It uses more than %d columns.", FUNC_MAX_ARGS / 2 - 1);
    if (obstacle)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the key of index \"%s\" cannot be made globally unique",
                       get_rel_name(target.index)),
                errdetail_internal("%s", obstacle));
    return subjects;
}

const Guard &existing_guard(const Target &target) {
    if (target.column)
        return named_guard(global_unique, target.table, target.column);
    const Guard *guard = guard_of(target);
    if (!guard)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("index \"%s\" has no guard for %s", get_rel_name(target.index),
                       global_unique.noun));
    return *guard;
}

} // namespace

const Kind global_unique{
    .function = "global_unique",
    .noun = "global uniqueness",
    .ledger = "registry",
    .holds_oids = true,
    .triggers = [](const Guard &) { return std::span<const TriggerSpec>(triggers); },
    .layout = registry_layout,
    .prepare = nullptr,
    .catch_up = claim_rows,
    .forget = nullptr,
    .learn = nullptr,
    .drop = nullptr,
};

Target target_of(FunctionCallInfo fcinfo) {
    require_arguments(fcinfo);
    const Oid named = PG_GETARG_OID(0);
    Target target{named, nullptr, InvalidOid};
    if (PG_NARGS() > 1)
        target.column = pstrdup(NameStr(*PG_GETARG_NAME(1)));
    else if (const Form_pg_class row = class_row(named);
             row->relkind == RELKIND_INDEX || row->relkind == RELKIND_PARTITIONED_INDEX)
        target = {IndexGetRelation(named, false), nullptr, named};
    else
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not an index", NameStr(row->relname)),
                errhint("Name an index, or a table and its column."));
    require_owner(target.table);
    return target;
}

const Guard *guard_of(const Target &target) {
    if (target.column)
        return guard_on_column(global_unique, target.table, target.column);
    for (const Guard *guard : items<Guard>(guards_on(target.table)))
        if (guard->kind == &global_unique && subject_index(*guard) == target.index)
            return guard;
    return nullptr;
}

const Guard &add_global_unique(const Target &target, Build build) {
    lock_for_guarding(global_unique, target.table);
    if (get_rel_relkind(target.table) != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("table \"%s\" is not partitioned", get_rel_name(target.table)),
                errhint("Use a unique constraint."));
    if (const Guard *unfinished = guard_of(target);
        unfinished && unfinished->state == State::building) {
        if (build == Build::at_once)
            return build_guard(*unfinished);
        drop_guard(*unfinished);
    }
    return target.column
               ? add_guard(global_unique, target.table, column_form, column_subjects(target), build)
               : add_guard(global_unique, target.table, index_form, index_subjects(target), build);
}

void lock_against_ddl(Oid table) {
    LockRelationOid(table, ShareUpdateExclusiveLock);
    for (const ListCell &member : cells(find_all_inheritors(table, AccessShareLock, nullptr))) {
        refuse_unseen_rows(global_unique, table, member.oid_value);
        if (get_rel_relkind(member.oid_value) == RELKIND_PARTITIONED_TABLE)
            LockRelationOid(member.oid_value, ShareUpdateExclusiveLock);
    }
}

} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_add_global_unique) {
    add_global_unique(target_of(fcinfo), Build::at_once);
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_drop_global_unique) {
    const Target target = target_of(fcinfo);
    lock_owned(target.table, AccessExclusiveLock);
    drop_guard(existing_guard(target));
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_verify_global_unique) {
    const Target target = target_of(fcinfo);
    PreventCommandIfReadOnly("uuidx_verify_global_unique()");
    lock_against_ddl(target.table);
    const Guard *guard = &existing_guard(target);
    const bool was_rebuilt = guard->state == State::damaged || guard->state == State::incomplete;
    if (was_rebuilt)
        guard = &build_guard(*guard);
    require_whole(*guard);
    for (const ListCell &leaf : cells(leaves_of(target.table)))
        if (const Guard *on_leaf = guard_on(leaf.oid_value, *guard); on_leaf && !on_leaf->armed)
            ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("partition \"%s\" is not guarded", get_rel_name(leaf.oid_value)),
                    errdetail("A trigger of guard \"%s\" is disabled.", guard->label));

    const Tally tally = verify_registry(*guard);
    std::array values{UInt64GetDatum(tally.rows),
                      UInt64GetDatum(was_rebuilt ? tally.rows : tally.repaired),
                      UInt64GetDatum(tally.purged)};
    std::array<bool, values.size()> nulls{};
    TupleDesc result;
    get_call_result_type(fcinfo, nullptr, &result);
    PG_RETURN_DATUM(
        HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(result), values.data(), nulls.data())));
}
