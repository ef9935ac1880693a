#include "pg/global_unique/report.hpp"

extern "C" {
#include "utils/acl.h"
#include "utils/rls.h"
#include "utils/ruleutils.h"
}

namespace uuidx::guards {
namespace {

bool may_select_key(const Guard &guard) {
    const std::span expressions = items<Var>(key_of(guard).expressions);
    return pg_class_aclcheck(guard.relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           std::all_of(expressions.begin(), expressions.end(), [&](const Var *column) {
               return IsA(column, Var) &&
                      pg_attribute_aclcheck(guard.relation, column->varattno, GetUserId(),
                                            ACL_SELECT) == ACLCHECK_OK;
           });
}

// Core's rule for the key in a unique violation, for both the table and the partition written to.
bool may_see_key(const Guard &guard, Oid leaf) {
    bool may_select = false;
    for (const Oid relation : {guard.table, leaf}) {
        const Guard *there = guard_on(relation, guard);
        if (!there || check_enable_rls(relation, InvalidOid, true) == RLS_ENABLED)
            return false;
        may_select |= may_select_key(*there);
    }
    return may_select;
}

// "(tenant, lower(email))=(1, ada@example.com)"
void describe_key(StringInfo text, const Guard &guard, const Note &note) {
    const Key &key = key_of(guard);
    List *context = deparse_context_for(get_rel_name(guard.relation), guard.relation);
    for (int i = 0; i < key.count(); i++)
        appendStringInfo(
            text, "%s%s", i ? ", " : "(",
            deparse_expression(items<Node>(key.expressions)[i], context, false, false));
    for (int i = 0; i < key.count(); i++) {
        Oid output;
        bool is_varlena;
        getTypeOutputInfo(key.parts[i].type, &output, &is_varlena);
        appendStringInfo(text, "%s%s", i ? ", " : ")=(",
                         OidOutputFunctionCall(output, note.key[i]));
    }
    appendStringInfoChar(text, ')');
}

} // namespace

void report_duplicates(const Guard &guard, List *notes, Claimant claimant) {
    const bool by_writer = is_writer(claimant);
    StringInfo keys = makeStringInfo();
    for (const Note *note : items<Note>(notes))
        if (may_see_key(guard, note->leaf)) {
            appendStringInfoString(keys, keys->len ? "\nKey " : "Key ");
            describe_key(keys, guard, *note);
            appendStringInfoString(keys, by_writer ? " already exists." : " is duplicated.");
        }

    const bool by_index = OidIsValid(subject_index(guard));
    const char *table = get_rel_name(guard.table);
    const char *subject = psprintf("%s \"%s\" of table \"%s\"", by_index ? "index" : "column",
                                   subject_name(guard), table);
    ereport(
        ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
        by_writer ? errmsg("duplicate key value violates global uniqueness of %s", subject)
                  : errmsg("%s is not globally unique", subject),
        keys->len ? errdetail_internal("%s", keys->data) : 0,
        err_generic_string(PG_DIAG_SCHEMA_NAME, get_namespace_name(get_rel_namespace(guard.table))),
        err_generic_string(PG_DIAG_TABLE_NAME, table),
        by_index ? 0 : err_generic_string(PG_DIAG_COLUMN_NAME, subject_name(guard)),
        err_generic_string(PG_DIAG_CONSTRAINT_NAME, guard.label));
}

} // namespace uuidx::guards
