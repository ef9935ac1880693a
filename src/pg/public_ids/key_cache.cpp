#include "pg/public_ids/key_cache.hpp"

#include "pg/platforms/citus.hpp"
#include "pg/public_ids/arguments.hpp"
#include "pg/public_ids/key_table.hpp"

extern "C" {
#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/inval.h"
#include "utils/syscache.h"
}

namespace uuidx {
namespace {

struct KnownKey {
    Oid table;
    Oid user;        // who was allowed to use it; InvalidOid if that must be checked again
    uint64_t serial; // from 1; a new one each time that the session reads a secret
    MaskingKey masking;
    EncodingKey encoding;
};

struct KnownEncoding {
    uint64_t serial; // that of its key; 0 while the entry is unused
    Encoding encoding;
};

HTAB *known_keys;
KnownKey *last_key;
uint64_t last_serial;
uint64_t invalidations;

// The ciphers of each key and prefix, in a hash table with linear probing that is emptied when it
// is half full. A search in an HTAB would hash and compare all 64 bytes of a padded prefix for each
// id.
constinit std::array<KnownEncoding, 512> known_encodings{};
size_t encoding_count;

// Makes the next use of the key, or with InvalidOid of any key, read it again. Entries are never
// removed, because a running call may be using one.
void invalidate(Oid table) {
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

void create_cache() {
    HASHCTL control{};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(KnownKey);
    known_keys = hash_create("uuidx keys", 8, &control, HASH_ELEM | HASH_BLOBS);

    CacheRegisterRelcacheCallback([](Datum, Oid table) { invalidate(table); }, 0);
    // The owner of the database is a member of pg_database_owner.
    for (const auto cache : {AUTHOID, AUTHMEMROLEMEM, DATABASEOID})
        CacheRegisterSyscacheCallback(
            cache, [](Datum, auto, uint32) { invalidate(InvalidOid); }, 0);
}

[[gnu::noinline]] void start_client_statement() {
    if (known_keys == nullptr)
        create_cache();
    // On a Citus worker, reading a key also checks that the statement names it. So read it again
    // for each statement.
    if (citus::is_internal_session())
        invalidate(InvalidOid);
}

[[gnu::noinline]] KnownKey *find_key(Oid table) {
    auto *known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_FIND, nullptr));
    if (known != nullptr && known->user == GetUserId())
        return known;

    const uint64_t before = invalidations;
    const auto secret = read_secret(table);
    known = static_cast<KnownKey *>(hash_search(known_keys, &table, HASH_ENTER, nullptr));
    // A revoke may have come in after the check. Then the next call checks again.
    *known = {table, invalidations == before ? GetUserId() : InvalidOid, ++last_serial,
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

// The entry for this key and prefix, or the unused one where it belongs.
KnownEncoding &find_encoding(const KnownKey &key, std::string_view prefix) {
    uint32 hash = key.serial;
    for (const char letter : prefix)
        hash = hash * 31 + letter;
    for (hash = murmurhash32(hash);; hash++) {
        KnownEncoding &known = known_encodings[hash % known_encodings.size()];
        if (known.serial == 0 || (known.serial == key.serial && known.encoding.prefix() == prefix))
            return known;
    }
}

[[gnu::noinline]] const Encoding &make_encoding(const KnownKey &key, std::string_view prefix) {
    require_valid_prefix(prefix);
    if (++encoding_count > known_encodings.size() / 2) {
        for (KnownEncoding &known : known_encodings)
            known.serial = 0;
        encoding_count = 1;
    }
    KnownEncoding &known = find_encoding(key, prefix);
    known = {key.serial, Encoding(key.encoding, prefix)};
    return known.encoding;
}

} // namespace

const MaskingKey &masking_key(Oid table) {
    return usable_key(table).masking;
}

const Encoding &encoding_of(Oid table, std::string_view prefix) {
    const KnownKey &key = usable_key(table);
    const KnownEncoding &known = find_encoding(key, prefix);
    return known.serial != 0 ? known.encoding : make_encoding(key, prefix);
}

} // namespace uuidx
