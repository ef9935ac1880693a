// The key that a guard keeps unique, and the form in which its registry stores that key.
#pragma once

#include "pg/guards/storage.hpp"

namespace uuidx::guards {

// The form of a guard whose key is that of an index. Its subjects are the index and then the
// columns that the index uses.
constexpr const char *index_form = "index";

// A claim outlives its row, so it should not tell what the row held unless that was a mere id.
// Registries are stored, so the choice of an encoding and its result are fixed for good.
enum class Encoding {
    plain,  // the value itself: for small types of a fixed size, and where there is no other way
    digest, // 128 bits of BLAKE2b, as a uuid: for types whose equal values have equal bytes
    hash,   // the type's own hash, as a bigint. Different values may share one
};

struct KeyPart {
    Oid type; // never a domain
    Oid collation;
    int16 length;
    bool by_value;
    Encoding encoding;
    Oid stored_type;
    Oid stored_collation;
};

KeyPart describe_part(const Node *expression);

struct History;

struct Key {
    List *expressions;
    List *conditions; // that a row must meet to have a key
    std::span<KeyPart> parts;
    bool is_exact; // whether keys that are stored alike are equal
    mutable const Selection *selection;
    mutable bool last_had_claim;    // for claim_now()
    mutable const History *history; // for uuidx_fetch

    int count() const { return int(parts.size()); }

    // Fills `stored` with the key as the registry has it. No part of the key is null.
    void encode(const Datum *key, Datum *stored) const;

    // The order of keys, by their types' default operator classes.
    int compare(const Datum *a, const Datum *b) const;

    Datum *copy(const Datum *key) const;

    // A row type of the key's parts, then a leaf's OID and, if asked for, those parts as they are
    // stored that are not stored plain.
    TupleDesc row_shape(bool with_stored) const;
};

// The key on the guard's relation. It has no parts if the guard's definition makes no sense.
const Key &key_of(const Guard &guard);

// The keys of the rows of the guard's relation, which is a leaf. Some may have null parts.
const Selection *key_selection(const Guard &on_leaf);

// The whole guard that was added to this table and makes just that column unique, or null.
const Guard *unique_guard_on(Oid table, AttrNumber column);

} // namespace uuidx::guards
