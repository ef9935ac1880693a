// uuidx_create_key(), uuidx_mask() and their inverses, on the keys that the session has read.
#include "pg/compat.hpp"

#include "core/ulid.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/public_ids/key_table.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

extern "C" {
#include "access/xact.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/syscache.h"
}

using namespace uuidx;

namespace {

// Reading a key costs several times an index lookup, so the session keeps it until its table or
// any role changes.
struct KnownKey {
    Oid table;
    Oid user; // who was allowed to use it; InvalidOid once that is in doubt
    MaskingKey key;
};

HTAB *known_keys;
KnownKey *last_key;
uint64_t invalidations;

// Entries stay in place, for a call may be using one.
void forget(Oid table) {
    invalidations++;
    if (OidIsValid(table)) {
        if (void *known = hash_search(known_keys, &table, HASH_FIND, nullptr))
            static_cast<KnownKey *>(known)->user = InvalidOid;
        return;
    }
    HASH_SEQ_STATUS scan;
    hash_seq_init(&scan, known_keys);
    while (void *known = hash_seq_search(&scan))
        static_cast<KnownKey *>(known)->user = InvalidOid;
}

void start_remembering() {
    HASHCTL control{};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(KnownKey);
    known_keys = hash_create("uuidx keys", 8, &control, HASH_ELEM | HASH_BLOBS);

    CacheRegisterRelcacheCallback([](Datum, Oid table) { forget(table); }, 0);
    // The owner of the database is a member of pg_database_owner.
    for (const int cache : {AUTHOID, AUTHMEMROLEMEM, DATABASEOID})
        CacheRegisterSyscacheCallback(
            cache, [](Datum, int, uint32) { forget(InvalidOid); }, 0);
}

[[gnu::noinline]] KnownKey *find_key(Oid table) {
    auto *known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_FIND, nullptr));
    if (known != nullptr && known->user == GetUserId())
        return known;

    const uint64_t before = invalidations;
    const MaskingKey key = read_key_table(table);
    known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_ENTER, nullptr));
    // A revoke may have come in after the check. Then the next call checks again.
    *known = {table, invalidations == before ? GetUserId() : InvalidOid, key};
    return known;
}

[[gnu::noinline]] void start_statement() {
    if (known_keys == nullptr)
        start_remembering();
    // Within a transaction, a statement that takes no new lock would not hear of a revoke.
    AcceptInvalidationMessages();
    // On a Citus worker, each statement has to show that it means this key.
    if (citus::is_internal_session())
        forget(InvalidOid);
}

// The key that is the function's second argument.
const MaskingKey &key_argument(FunctionCallInfo fcinfo) {
    static TimestampTz statement = -1;
    if (const TimestampTz now = GetCurrentStatementStartTimestamp(); now != statement) {
        start_statement();
        statement = now;
    }

    const Oid table = PG_GETARG_OID(1);
    if (last_key == nullptr || last_key->table != table || last_key->user != GetUserId())
        last_key = find_key(table);
    return last_key->key;
}

Datum mask_uuid(const MaskingKey &key, Datum id) {
    const auto masked = key.mask(datum_to_id128(id));
    // The message leaves out the id, which is what the caller meant to hide.
    if (!masked)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("cannot mask a UUID that is not version 7"));
    return id128_to_datum(*masked);
}

Datum mask_bigint(const MaskingKey &key, Datum id) {
    return id128_to_datum(key.mask_bigint(DatumGetInt64(id)));
}

} // namespace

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
    PG_RETURN_OID(create_key_table(PG_GETARG_TEXT_PP(0), secret));
}

SQL_FUNCTION(uuidx_mask_uuid) {
    return mask_uuid(key_argument(fcinfo), PG_GETARG_DATUM(0));
}

SQL_FUNCTION(uuidx_mask_bigint) {
    return mask_bigint(key_argument(fcinfo), PG_GETARG_DATUM(0));
}

SQL_FUNCTION(uuidx_mask_text) {
    const char *id = text_to_cstring(PG_GETARG_TEXT_PP(0));
    const MaskingKey &key = key_argument(fcinfo);
    // A bigint has at most 19 digits.
    if (trim(id).size() >= ulid_length)
        return mask_uuid(key, id128_to_datum(parse_or_report("uuid", parse_ulid, id)));
    return mask_bigint(key, DirectFunctionCall1(int8in, CStringGetDatum(id)));
}

SQL_FUNCTION(uuidx_unmask) {
    if (const auto id = key_argument(fcinfo).unmask(datum_to_id128(PG_GETARG_DATUM(0))))
        return id128_to_datum(*id);
    PG_RETURN_NULL();
}

SQL_FUNCTION(uuidx_unmask_bigint) {
    if (const auto id = key_argument(fcinfo).unmask_bigint(datum_to_id128(PG_GETARG_DATUM(0))))
        PG_RETURN_INT64(*id);
    PG_RETURN_NULL();
}
