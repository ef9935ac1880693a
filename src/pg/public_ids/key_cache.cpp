#include "pg/public_ids/key_cache.hpp"

#include "pg/platforms/citus.hpp"
#include "pg/public_ids/arguments.hpp"
#include "pg/public_ids/key_table.hpp"

extern "C" {
#include "access/xact.h"
#include "utils/inval.h"
#include "utils/syscache.h"
}

namespace uuidx {
namespace {

struct KnownKey {
    Oid table;
    Oid user;      // who was allowed to use it; InvalidOid once that is in doubt
    uint64_t read; // which of the session's reads of a key gave it, from 1
    MaskingKey masking;
    EncodingKey encoding;
};

struct KnownEncoding {
    uint64_t read; // that of its key; 0 while the entry is unused
    Encoding encoding;
};

HTAB *known_keys;
KnownKey *last_key;
uint64_t reads;
uint64_t invalidations;

// Enough for the prefixes of one query. The oldest entry makes room for a new one.
std::array<KnownEncoding, 16> known_encodings;
size_t encodings_made;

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
    for (const auto cache : {AUTHOID, AUTHMEMROLEMEM, DATABASEOID})
        CacheRegisterSyscacheCallback(
            cache, [](Datum, auto, uint32) { forget(InvalidOid); }, 0);
}

[[gnu::noinline]] void start_client_statement() {
    if (known_keys == nullptr)
        start_remembering();
    // On a Citus worker, each statement has to show that it means this key.
    if (citus::is_internal_session())
        forget(InvalidOid);
}

[[gnu::noinline]] KnownKey *find_key(Oid table) {
    auto *known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_FIND, nullptr));
    if (known != nullptr && known->user == GetUserId())
        return known;

    const uint64_t before = invalidations;
    const auto secret = read_secret(table);
    known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_ENTER, nullptr));
    // A revoke may have come in after the check. Then the next call checks again.
    *known = {table, invalidations == before ? GetUserId() : InvalidOid, ++reads,
              MaskingKey(secret), EncodingKey(secret)};
    return known;
}

const KnownKey &usable_key(Oid table) {
    static TimestampTz statement = -1;
    if (const TimestampTz now = GetCurrentStatementStartTimestamp(); now != statement) {
        start_client_statement();
        statement = now;
    }

    // Within a transaction, a statement that takes no new lock would not hear of a revoke. Nothing
    // tells us where one statement of a query string or of a procedure ends, so every call listens.
    AcceptInvalidationMessages();
    if (last_key == nullptr || last_key->table != table || last_key->user != GetUserId())
        last_key = find_key(table);
    return *last_key;
}

[[gnu::noinline]] const Encoding &make_encoding(const KnownKey &key, std::string_view prefix) {
    require_valid_prefix(prefix);
    KnownEncoding &known = known_encodings[encodings_made++ % known_encodings.size()];
    known = {key.read, Encoding(key.encoding, prefix)};
    return known.encoding;
}

} // namespace

const MaskingKey &masking_key(Oid table) {
    return usable_key(table).masking;
}

const Encoding &encoding_of(Oid table, std::string_view prefix) {
    const KnownKey &key = usable_key(table);
    for (const KnownEncoding &known : known_encodings)
        if (known.read == key.read && known.encoding.prefix() == prefix)
            return known.encoding;
    return make_encoding(key, prefix);
}

} // namespace uuidx
