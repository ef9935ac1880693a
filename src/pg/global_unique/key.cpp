#include "pg/global_unique/key.hpp"

#include "pg/global_unique/global_unique.hpp"

#include "pg/types/id_text.hpp"

#include <sodium.h>

extern "C" {
#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/numeric.h"
#include "utils/typcache.h"
#include "utils/uuid.h"
}

namespace uuidx::guards {
namespace {

// char(n) says so too, but ignores trailing blanks.
bool equal_means_same_bytes(const TypeCacheEntry &type, Oid collation) {
    const Oid function = get_opfamily_proc(type.btree_opf, type.btree_opintype, type.btree_opintype,
                                           BTEQUALIMAGE_PROC);
    return type.btree_opintype != BPCHAROID && OidIsValid(function) &&
           (OidIsValid(collation) || !OidIsValid(type.typcollation)) &&
           DatumGetBool(
               OidFunctionCall1Coll(function, collation, ObjectIdGetDatum(type.btree_opintype)));
}

std::string_view bytes_of(const KeyPart &part, Datum value) {
    // Without trailing zeros, equal numbers read the same.
    if (part.type == NUMERICOID)
        return numeric_normalize(DatumGetNumeric(value));
    if (part.length != -1)
        return {static_cast<const char *>(DatumGetPointer(value)),
                datumGetSize(value, false, part.length)};
    return text_view(value);
}

Datum digest(const KeyPart &part, Datum value) {
    const std::string_view bytes = bytes_of(part, value);
    auto *result = static_cast<pg_uuid_t *>(palloc(sizeof(pg_uuid_t)));
    crypto_generichash_blake2b(result->data, UUID_LEN,
                               reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size(),
                               nullptr, 0);
    return UUIDPGetDatum(result);
}

Datum hash(const KeyPart &part, Datum value) {
    TypeCacheEntry *type = lookup_type_cache(part.type, TYPECACHE_HASH_EXTENDED_PROC_FINFO);
    return FunctionCall2Coll(&type->hash_extended_proc_finfo, part.collation, value,
                             Int64GetDatum(0));
}

// In the index form, the definition reads
//     differs(...) AND <the index's WHERE> AND note_key(NEW.tableoid, <index>, <its key>)
void read_index_key(const Guard &guard, Key *key) {
    List *clauses = is_andclause(guard.when) ? castNode(BoolExpr, guard.when)->args : NIL;
    const auto *call = clauses ? static_cast<FuncExpr *>(llast(clauses)) : nullptr;
    if (!call || !IsA(call, FuncExpr) || list_length(call->args) > INDEX_MAX_KEYS + 2)
        return;
    key->expressions = list_copy_tail(call->args, 2);
    key->conditions = list_delete_last(list_copy_tail(clauses, 1));
}

} // namespace

KeyPart describe_part(const Node *expression) {
    const TypeCacheEntry &type = *lookup_type_cache(
        getBaseType(exprType(expression)), TYPECACHE_BTREE_OPFAMILY | TYPECACHE_HASH_EXTENDED_PROC);
    const Oid collation = exprCollation(expression);
    const auto part = [&](Encoding encoding, Oid stored_type, Oid stored_collation = InvalidOid) {
        return KeyPart{type.type_id, collation,   type.typlen,     type.typbyval,
                       encoding,     stored_type, stored_collation};
    };
    const bool is_small = type.typlen > 0 && type.typlen <= UUID_LEN;
    if (!is_small && (type.type_id == NUMERICOID || equal_means_same_bytes(type, collation)))
        return part(Encoding::digest, UUIDOID);
    if (!is_small && OidIsValid(type.hash_extended_proc))
        return part(Encoding::hash, INT8OID);
    return part(Encoding::plain, type.type_id, collation);
}

void Key::encode(const Datum *key, Datum *stored) const {
    for (int i = 0; i < count(); i++)
        stored[i] = parts[i].encoding == Encoding::plain    ? key[i]
                    : parts[i].encoding == Encoding::digest ? digest(parts[i], key[i])
                                                            : hash(parts[i], key[i]);
}

int Key::compare(const Datum *a, const Datum *b) const {
    for (int i = 0; i < count(); i++) {
        FmgrInfo *order =
            &lookup_type_cache(parts[i].type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
        if (const int sign =
                DatumGetInt32(FunctionCall2Coll(order, parts[i].collation, a[i], b[i])))
            return sign;
    }
    return 0;
}

// The copy may be kept for longer than the table keeps its TOAST data.
Datum *Key::copy(const Datum *key) const {
    auto *copied = static_cast<Datum *>(palloc(sizeof(Datum) * parts.size()));
    for (int i = 0; i < count(); i++)
        copied[i] = parts[i].length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(key[i]))
                                          : datumCopy(key[i], parts[i].by_value, parts[i].length);
    return copied;
}

TupleDesc Key::row_shape(bool with_stored) const {
    List *types = NIL;
    for (const KeyPart &part : parts)
        types = lappend_oid(types, part.type);
    types = lappend_oid(types, OIDOID);
    for (const KeyPart &part : parts)
        if (with_stored && part.encoding != Encoding::plain)
            types = lappend_oid(types, part.stored_type);

    List *columns = NIL;
    for (const ListCell &type : cells(types))
        columns = lappend(columns, makeNullConst(type.oid_value, -1, InvalidOid));
    return ExecTypeFromExprList(columns);
}

const Key &key_of(const Guard &guard) {
    if (guard.cache)
        return *static_cast<Key *>(guard.cache);

    MemoryContext caller = MemoryContextSwitchTo(guard.memory);
    Key key{};
    if (OidIsValid(subject_index(guard)))
        read_index_key(guard, &key);
    else
        key.expressions = list_make1(linitial(guard.subjects));
    const std::span expressions = items<Node>(key.expressions);
    key.parts = {static_cast<KeyPart *>(palloc(sizeof(KeyPart) * expressions.size())),
                 expressions.size()};
    std::transform(expressions.begin(), expressions.end(), key.parts.begin(), describe_part);
    key.is_exact = std::none_of(key.parts.begin(), key.parts.end(), [](const KeyPart &part) {
        return part.encoding == Encoding::hash;
    });
    guard.cache = allocate(key);
    MemoryContextSwitchTo(caller);
    return *static_cast<Key *>(guard.cache);
}

const Selection *key_selection(const Guard &on_leaf) {
    const Key &key = key_of(on_leaf);
    if (!key.selection) {
        MemoryContext caller = MemoryContextSwitchTo(on_leaf.memory);
        key.selection = Selection::make(on_leaf, key.expressions, key.conditions);
        MemoryContextSwitchTo(caller);
    }
    return key.selection;
}

const Guard *unique_guard_on(Oid table, AttrNumber column) {
    for (const Guard *guard : items<Guard>(guards_on(table))) {
        if (guard->kind != &global_unique || guard->table != table || guard->state != State::whole)
            continue;
        const Key &key = key_of(*guard);
        const auto *first = static_cast<Var *>(linitial(key.expressions));
        if (key.count() == 1 && !key.conditions && IsA(first, Var) && first->varattno == column)
            return guard;
    }
    return nullptr;
}

} // namespace uuidx::guards
