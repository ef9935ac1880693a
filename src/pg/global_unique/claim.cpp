// uuidx_claim, which takes a key before its row is written.
#include "pg/global_unique/lookup.hpp"
#include "pg/global_unique/registry.hpp"
#include "pg/guards/calls.hpp"
#include "pg/platforms/yugabyte.hpp"

#include <sodium.h>

extern "C" {
#include "catalog/objectaddress.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "tcop/utility.h"
#include "utils/acl.h"
}

namespace uuidx::guards {
namespace {

// What one place in a query keeps between its calls.
struct Claimer {
    const Guard *guard;
    Oid type; // of the column
    int32 modifier;
    ExprState *conversion;
    ExprContext *context;
};

// Converts the argument as INSERT would. A literal or a driver's parameter arrives as text.
ExprState *make_conversion(Oid from, const Var &column) {
    int32 modifier = column.vartypmod;
    const Oid to = getBaseTypeAndTypmod(column.vartype, &modifier);
    auto *value = reinterpret_cast<Node *>(
        allocate(CaseTestExpr{{T_CaseTestExpr}, from, -1, get_typcollation(from)}));
    if (from == TEXTOID)
        value = coerce_to_target_type(nullptr, value, from, to, -1, COERCION_PLPGSQL,
                                      COERCE_IMPLICIT_CAST, -1);
    value = coerce_to_target_type(nullptr, value, from == TEXTOID ? to : from, to, modifier,
                                  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
    if (!value)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the column is of type %s but the value is of type %s",
                       format_type_be(column.vartype), format_type_be(from)));
    assign_expr_collations(nullptr, value);
    return ExecInitExpr(expression_planner(reinterpret_cast<Expr *>(value)), nullptr);
}

// The SQL path cannot tell who wrote a claim. There the transaction remembers the number of each
// reservation that it has made. After a rollback to a savepoint, the claim no longer has that
// number.
Oid *remembered_reservation(const Guard &guard, const Note &note) {
    struct Remembered {
        struct {
            Oid ledger;
            std::array<unsigned char, crypto_generichash_BYTES_MIN> digest;
        } key;
        Oid reservation;
    };

    Oid output;
    bool is_varlena;
    getTypeOutputInfo(key_of(guard).parts[0].stored_type, &output, &is_varlena);
    const std::string_view stored = OidOutputFunctionCall(output, note.stored[0]);
    decltype(Remembered::key) key{guard.ledger, {}};
    crypto_generichash(key.digest.data(), key.digest.size(),
                       reinterpret_cast<const unsigned char *>(stored.data()), stored.size(),
                       nullptr, 0);
    const auto [entry, found] = enter_for_transaction<Remembered>(key);
    if (!found)
        entry->reservation = InvalidOid;
    return &entry->reservation;
}

// A reservation that differs from what the claim says now, which may be one that was never used.
Oid next_reservation(Oid claimed, bool may_share) {
    constexpr Oid pairs = FirstNormalObjectId / 2 - 1;
    const Oid pair = is_reservation(claimed) ? ((claimed - 1) / 2 + 1) % pairs : 0;
    return 2 * pair + (may_share ? 2 : 1);
}

// An UPDATE that follows would miss a row that the transaction cannot see. ON CONFLICT does the
// same.
void require_visible(const Holder &holder, const Note &note) {
    if (!IsolationUsesXactSnapshot())
        return;
    bool is_visible = false;
    PushActiveSnapshot(GetTransactionSnapshot());
    key_selection(*holder.on_leaf)
        ->find({note.key, nullptr}, GetActiveSnapshot(), [&](const Row &) { is_visible = true; });
    PopActiveSnapshot();
    if (!is_visible)
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not serialize access due to concurrent update"));
}

// Takes the claim either way, so that the next caller waits. A row that has the key is locked too,
// so that it stays for an UPDATE that follows.
bool reserve(const Guard &guard, Note *note) {
    const Ledger registry{guard};
    const Values key{note->stored, nullptr};
    Oid unused = InvalidOid;
    Oid &ours = uses_sql() ? *remembered_reservation(guard, *note) : unused;
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<Entry> claim = registry.find(key);
        if (!claim && registry.insert(key, ObjectIdGetDatum(place::nowhere))) {
            ours = place::nowhere;
            return true;
        }
        if (!claim)
            continue;
        const Oid claimed = DatumGetObjectId(claim->value);
        if (is_reservation(claimed) && (claim->is_ours || claimed == ours))
            return false;

        // On the SQL path, only a write waits for the claim's holder.
        if (uses_sql() && !registry.replace(key, *claim, claim->value))
            continue;
        note->claim = *claim;
        find_holders(guard, note);
        if (note->holder_count == 0) {
            const Oid reservation = next_reservation(claimed, note->may_share);
            if (!registry.replace(key, *claim, ObjectIdGetDatum(reservation)))
                continue;
            ours = reservation;
            return true;
        }
        const Holder &holder = note->holders[0];
        const Selection &rows = *key_selection(*holder.on_leaf);
        if (rows.is_settled({note->key, nullptr}, holder.address) &&
            (claim->is_ours || registry.replace(key, *claim, claim->value)) &&
            rows.lock({note->key, nullptr}, holder.address)) {
            require_visible(holder, *note);
            return false;
        }
    }
}

const Claimer &claimer_for(FunctionCallInfo fcinfo) {
    FmgrInfo *info = fcinfo->flinfo;
    const Guard &guard = guard_for_lookup(fcinfo, RowExclusiveLock);
    const Var &column = *linitial_node(Var, key_of(guard).expressions);
    if (pg_class_aclcheck(guard.table, GetUserId(), ACL_INSERT) != ACLCHECK_OK &&
        pg_attribute_aclcheck(guard.table, column.varattno, GetUserId(), ACL_INSERT) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(guard.table));
    if (get_rel_persistence(guard.table) != RELPERSISTENCE_TEMP)
        PreventCommandIfReadOnly("uuidx_claim()");
    yugabyte::refuse_unsafe_writes("uuidx_claim");

    auto *claimer = static_cast<Claimer *>(info->fn_extra);
    if (!claimer || claimer->type != column.vartype || claimer->modifier != column.vartypmod) {
        MemoryContext caller = MemoryContextSwitchTo(info->fn_mcxt);
        claimer = allocate(Claimer{&guard, column.vartype, column.vartypmod,
                                   make_conversion(get_fn_expr_argtype(info, 2), column),
                                   CreateStandaloneExprContext()});
        info->fn_extra = claimer;
        MemoryContextSwitchTo(caller);
    }
    claimer->guard = &guard;
    return *claimer;
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_claim) {
    const Claimer &claimer = claimer_for(fcinfo);
    if (PG_ARGISNULL(2))
        PG_RETURN_BOOL(true);
    claimer.context->caseValue_datum = PG_GETARG_DATUM(2);
    claimer.context->caseValue_isNull = false;
    bool is_null;
    const Datum value = ExecEvalExpr(claimer.conversion, claimer.context, &is_null);
    PG_RETURN_BOOL(is_null ||
                   reserve(*claimer.guard, make_note(*claimer.guard, InvalidOid, &value)));
}
