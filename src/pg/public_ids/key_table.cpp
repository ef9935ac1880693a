// Creating, recognizing, reading and guarding the table of a key.
#include "pg/public_ids/key_table.hpp"

#include "pg/compat.hpp"
#include "pg/owner.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "parser/parse_func.h"
#include "parser/parse_type.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"
}

using namespace uuidx;

namespace {

List *internal_name(const char *name) {
    return lappend(lappend(NIL, makeString(pstrdup("uuidx_internal"))), makeString(pstrdup(name)));
}

// Only a table's owner can give it a column of our type, so no one else can pass a table off as a
// key to have it read past its row security. The guard is what lets sessions keep the secret.
bool is_key(Relation table) {
    if (table->rd_rel->relkind != RELKIND_RELATION || !table->rd_rel->relrowsecurity ||
        table->trigdesc == nullptr)
        return false;

    const Oid guard = LookupFuncName(internal_name("guard_key"), 0, nullptr, false);
    const Oid type = typenameTypeId(nullptr, makeTypeNameFromNameList(internal_name("key_secret")));
    const Oid relid = RelationGetRelid(table);
    const std::span triggers(table->trigdesc->triggers, table->trigdesc->numtriggers);
    return get_atttype(relid, get_attnum(relid, "secret")) == type &&
           std::any_of(triggers.begin(), triggers.end(), [guard](const Trigger &trigger) {
               return trigger.tgfoid == guard && trigger.tgenabled != TRIGGER_DISABLED;
           });
}

// A Citus worker must use the key that the query's author meant, or none.
void require_same_key(Oid table, const char *qualified) {
    // Citus writes a regclass literal out with its schema. A parameter or expression arrives as it
    // was, and here the same bare name or OID may stand for another table.
    if (!debug_query_string || !strstr(debug_query_string, quote_literal_cstr(qualified)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a query on a distributed table must name its key in a literal"));

    // A table of this node alone may have the same name and yet another secret.
    if (!citus::is_distributed(table))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("key %s is local to one node of the cluster", qualified),
                errhint("Create the key on the coordinator and make it a reference table."));
}

// Reads as the owner, whom row security lets through.
Secret select_secret(Oid table, const char *name) {
    const uint64 rows = as_owner(table, [name] {
        // Citus takes a read of a reference table within a shard's query for a distributed one.
        if (GetConfigOption("citus.allow_nested_distributed_execution", true, false))
            set_meanwhile("citus.allow_nested_distributed_execution", "on");

        // Like the catalog entry that led here, the row counts even if it is newer than the
        // statement.
        PushActiveSnapshot(IsInParallelMode() ? GetActiveSnapshot() : GetLatestSnapshot());
        SPI_execute(psprintf("SELECT secret FROM ONLY %s WHERE octet_length(secret) = %zu", name,
                             secret_size),
                    true, 2);
        PopActiveSnapshot();
        return SPI_processed;
    });
    if (rows != 1)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("key %s does not hold exactly one secret", name),
                errhint("A key that was restored without its data is empty."));
    bool is_null;
    const bytea *secret =
        DatumGetByteaPP(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
    return Secret(reinterpret_cast<const uint8_t *>(VARDATA_ANY(secret)), secret_size);
}

// The server logs no parameter that comes from a hook, and puts none into a plan unless it is
// marked constant. So auto_explain cannot show the secret.
void insert_secret(const char *table, Secret secret) {
    ParamExternData parameter{};
    parameter.ptype = BYTEAOID;
    parameter.value = PointerGetDatum(
        cstring_to_text_with_len(reinterpret_cast<const char *>(secret.data()), secret_size));

    SPIExecuteOptions options{};
    options.params = makeParamList(0);
    options.params->numParams = 1;
    options.params->paramFetchArg = &parameter;
    options.params->paramFetch = [](ParamListInfo params, int, bool, ParamExternData *) {
        return static_cast<ParamExternData *>(params->paramFetchArg);
    };
    SPI_execute_extended(psprintf("INSERT INTO %s (secret) VALUES ($1)", table), &options);
}

} // namespace

Oid uuidx::create_key_table(text *name, Secret secret) {
    yugabyte::refuse_unsafe_writes("uuidx_create_key()");
    RangeVar *key = makeRangeVarFromNameList(textToQualifiedNameList(name));
    // Also when it is in a later schema of the search path: the new key would take over its name.
    if (OidIsValid(RangeVarGetRelid(key, NoLock, true)))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
                errmsg("relation \"%s\" already exists", key->relname));
    const Oid schema = RangeVarGetCreationNamespace(key);
    if (isAnyTempNamespace(schema))
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("cannot create a key in a temporary schema"));

    const char *table = quote_qualified_identifier(get_namespace_name(schema), key->relname);
    SPI_connect();
    SPI_execute(psprintf("SELECT uuidx_internal.create_empty_key(%s)", quote_literal_cstr(table)),
                false, 0);
    const Oid relid = get_relname_relid(key->relname, schema);
    if (const char *revoke = sql_revoke_from_others(relid))
        SPI_execute(revoke, false, 0);
    insert_secret(table, secret);
    SPI_finish();
    return relid;
}

MaskingKey uuidx::read_key_table(Oid relid) {
    Relation table = try_relation_open(relid, AccessShareLock);
    if (table == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("key with OID %u does not exist", relid));
    const char *name = RelationGetRelationName(table);
    if (!is_key(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a key", name),
                errhint("Keys are made by uuidx_create_key(), and work while their trigger and row "
                        "security are enabled."));
    if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, name);

    SPI_connect();
    const char *qualified = sql_name(relid);
    if (citus::is_internal_session())
        require_same_key(relid, qualified);
    const MaskingKey key(select_secret(relid, qualified));
    SPI_finish();
    relation_close(table, NoLock);
    return key;
}

// Row security does not stop TRUNCATE, nor the owner's slip. The owner may fill an empty key, as a
// restore does; the primary key refuses a second row.
SQL_FUNCTION(uuidx_guard_key) {
    if (!CALLED_AS_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function \"guard_key\" was not called by trigger manager"));
    const auto *trigger = reinterpret_cast<TriggerData *>(fcinfo->context);
    if (!TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                errmsg("cannot change key \"%s\"", RelationGetRelationName(trigger->tg_relation)),
                errdetail("The public ids made with it would no longer lead to their rows."),
                errhint("Its owner can drop it."));
    yugabyte::refuse_unsafe_writes("an insert into a key");

    // Should the insert roll back, this makes the session forget the secret.
    CacheInvalidateRelcache(trigger->tg_relation);
    return PointerGetDatum(nullptr);
}
