// Recognizing, reading, creating and dropping the table of a key.
#include "pg/public_ids/key_table.hpp"

#include "pg/catalog_scan.hpp"
#include "pg/compat.hpp"
#include "pg/owner.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "parser/parse_func.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/varlena.h"
}

using namespace uuidx;

namespace {

bool dropping_key;

// A copy of the key's trigger, or null if the table is not a key. Only a table's
// owner can give it a column of our type, so no one else can pass a table off as a key to have it
// read past its row security.
const FormData_pg_trigger *find_key_trigger(Oid table) {
    if (!has_secret_column(table))
        return nullptr;
    const Oid function = LookupFuncName(
        textToQualifiedNameList(cstring_to_text("uuidx_internal.guard_key")), 0, nullptr, false);

    const FormData_pg_trigger *found = nullptr;
    scan_triggers(table, [&](HeapTuple row, TupleDesc, const FormData_pg_trigger &trigger) {
        if (!found && trigger.tgfoid == function)
            found = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(heap_copytuple(row)));
    });
    return found;
}

// Sessions may keep a secret only while the trigger keeps it from changing.
bool is_usable_key(Oid table) {
    const FormData_pg_trigger *trigger = find_key_trigger(table);
    return trigger && trigger->tgenabled != TRIGGER_DISABLED && class_row(table)->relrowsecurity;
}

// Locks the table, checks that it is a key, and returns its name.
const char *lock_key(Oid table) {
    LockRelationOid(table, AccessShareLock);
    const char *name = get_rel_name(table);
    if (name == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("key with OID %u does not exist", table));
    if (!is_usable_key(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a key", name),
                errhint("Keys are made by uuidx_create_key(), and work while their trigger and row "
                        "security are enabled."));
    return name;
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

// Leaves up to two of the key's secrets in SPI_tuptable, and returns how many. It reads as the
// owner, whom row security lets through.
uint64 select_secrets(Oid table) {
    return as_owner(table, [table] {
        // Citus takes a read of a reference table within a shard's query for a distributed one.
        if (GetConfigOption("citus.allow_nested_distributed_execution", true, false))
            set_meanwhile("citus.allow_nested_distributed_execution", "on");

        // Like the catalog entry that led here, the row counts even if it is newer than the
        // statement.
        PushActiveSnapshot(IsInParallelMode() ? GetActiveSnapshot() : GetLatestSnapshot());
        SPI_execute(psprintf("SELECT secret FROM ONLY %s WHERE octet_length(secret) = %zu",
                             sql_name(table), secret_size),
                    true, 2);
        PopActiveSnapshot();
        return SPI_processed;
    });
}

// The secret is passed through a paramFetch hook. The server logs no such parameter, and puts none
// into a plan unless it is marked constant. So auto_explain cannot show the secret.
void insert_secret(Oid table, Secret secret) {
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
    // The table may have its owner's triggers, which must not run with a superuser's rights.
    as_owner(table, [&] {
        return SPI_execute_extended(
            psprintf("INSERT INTO %s (secret) VALUES ($1)", sql_name(table)), &options);
    });
    // Tell sessions that the key has changed. The key's trigger does that too, but on Citus it
    // fires on the shards alone.
    CacheInvalidateRelcacheByRelid(table);
}

Oid create_empty_key(const RangeVar *name) {
    const Oid schema = RangeVarGetCreationNamespace(name);
    if (isAnyTempNamespace(schema))
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("cannot create a key in a temporary schema"));

    const char *qualified = quote_qualified_identifier(get_namespace_name(schema), name->relname);
    SPI_execute(
        psprintf("SELECT uuidx_internal.create_empty_key(%s)", quote_literal_cstr(qualified)),
        false, 0);
    const Oid table = get_relname_relid(name->relname, schema);
    if (const char *revoke = sql_revoke_from_others(table))
        SPI_execute(revoke, false, 0);
    return table;
}

// Creates the key, or fills an empty one of that name.
Oid create_key(const RangeVar *name, Secret secret) {
    yugabyte::refuse_unsafe_writes("uuidx_create_key()");
    // A table in a later schema of the search path counts too: a new key would take over its name.
    Oid table = RangeVarGetRelid(name, NoLock, true);
    SPI_connect();
    if (!OidIsValid(table))
        table = create_empty_key(name);
    else if (caller_owns(table) && is_empty_key(table).value_or(false))
        ereport(NOTICE, errmsg("key \"%s\" already exists and is empty, filling it", name->relname),
                errdetail("Its owner is \"%s\".", GetUserNameFromId(owner_of(table), false)));
    else
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
                errmsg("relation \"%s\" already exists", name->relname));
    insert_secret(table, secret);
    SPI_finish();
    return table;
}

// The usual hint advises DROP ... CASCADE, which a key refuses.
void replace_cascade_hint(void *) {
    if (geterrcode() == ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST)
        errhint("Drop the dependent objects first.");
}

void drop_table(Oid table) {
    ErrorContextCallback callback{error_context_stack, replace_cascade_hint, nullptr};
    error_context_stack = &callback;
    SPI_execute(psprintf("DROP TABLE %s", sql_name(table)), false, 0);
    error_context_stack = callback.previous;
}

// Unlike DELETE, TRUNCATE leaves no copy of the secret in the table's file.
void empty_table(Oid table) {
    SPI_execute(psprintf("TRUNCATE ONLY %s", sql_name(table)), false, 0);
    // Citus truncates only the shards. This command changes nothing, but it reaches the key on
    // every node, whose sessions then forget the secret.
    if (citus::is_distributed(table))
        SPI_execute(psprintf("ALTER TABLE %s ENABLE ROW LEVEL SECURITY", sql_name(table)), false,
                    0);
}

} // namespace

Oid uuidx::secret_type() {
    return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("key_secret"),
                           ObjectIdGetDatum(get_namespace_oid("uuidx_internal", false)));
}

bool uuidx::has_secret_column(Oid table) {
    const AttrNumber column = get_attnum(table, secret_column);
    return column != InvalidAttrNumber && get_atttype(table, column) == secret_type() &&
           get_rel_relkind(table) == RELKIND_RELATION;
}

const char *uuidx::key_trigger_name(Oid table) {
    const FormData_pg_trigger *trigger = find_key_trigger(table);
    return trigger ? NameStr(trigger->tgname) : nullptr;
}

std::array<uint8_t, secret_size> uuidx::read_secret(Oid table) {
    const char *name = lock_key(table);
    if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, name);

    SPI_connect();
    if (citus::is_internal_session())
        require_same_key(table, sql_name(table));
    const uint64 rows = select_secrets(table);
    if (rows == 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("key %s is empty", sql_name(table)),
                errhint("Restore its data, or have its owner fill it with uuidx_create_key()."));
    if (rows > 1)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("key %s holds more than one secret", sql_name(table)));

    bool is_null;
    const bytea *value =
        DatumGetByteaPP(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null));
    std::array<uint8_t, secret_size> secret;
    std::memcpy(secret.data(), VARDATA_ANY(value), secret.size());
    SPI_finish();
    return secret;
}

std::optional<bool> uuidx::is_empty_key(Oid table) {
    // Testing the column first spares other tables a lock.
    if (!has_secret_column(table))
        return std::nullopt;
    LockRelationOid(table, AccessShareLock);
    if (!is_usable_key(table))
        return std::nullopt;
    SPI_connect();
    const bool is_empty = select_secrets(table) == 0;
    SPI_finish();
    return is_empty;
}

bool uuidx::is_dropping_key() {
    return dropping_key;
}

SQL_FUNCTION(uuidx_create_key) {
    if (PG_ARGISNULL(0) || (PG_NARGS() > 1 && PG_ARGISNULL(1)))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("the name and secret of a key must not be null"));

    std::array<uint8_t, secret_size> secret;
    if (PG_NARGS() > 1) {
        const bytea *given = PG_GETARG_BYTEA_PP(1);
        const size_t size = VARSIZE_ANY_EXHDR(given);
        if (size != secret.size())
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the secret of a key must be %zu bytes long, not %zu", secret_size, size),
                errhint("For a secret written in hex or base64, use decode()."));
        std::memcpy(secret.data(), VARDATA_ANY(given), size);
    } else {
        randombytes_buf(secret.data(), secret.size());
    }
    const RangeVar *name = makeRangeVarFromNameList(textToQualifiedNameList(PG_GETARG_TEXT_PP(0)));
    PG_RETURN_OID(create_key(name, secret));
}

SQL_FUNCTION(uuidx_drop_key) {
    const Oid table = PG_GETARG_OID(0);
    const char *name = lock_key(table);
    if (!caller_owns(table))
        aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, name);

    SPI_connect();
    dropping_key = true;
    PG_TRY();
    if (PG_GETARG_BOOL(1))
        empty_table(table);
    else
        drop_table(table);
    PG_FINALLY();
    dropping_key = false;
    PG_END_TRY();
    SPI_finish();
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_key_is_empty) {
    if (const auto is_empty = is_empty_key(PG_GETARG_OID(0)))
        PG_RETURN_BOOL(*is_empty);
    PG_RETURN_NULL();
}
