#include "pg/gapless/series.hpp"

extern "C" {
#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
}

namespace uuidx::gapless {
namespace {

// The index's entries are pointers to Series.
const Series &entry_series(const void *entry) {
    return **static_cast<Series *const *>(entry);
}

uint32 hash_entry(const void *entry, Size) {
    const Series &series = entry_series(entry);
    return series.type->hash(series.key);
}

int entries_differ(const void *a, const void *b, Size) {
    const Series &series = entry_series(a);
    return !series.type->equal(series.key, entry_series(b).key);
}

TypeCacheEntry *series_type_entry(Oid type) {
    TypeCacheEntry *entry = lookup_type_cache(
        type, TYPECACHE_HASH_PROC_FINFO | TYPECACHE_EQ_OPR_FINFO | TYPECACHE_CMP_PROC_FINFO);
    if (!OidIsValid(entry->hash_proc) || !OidIsValid(entry->cmp_proc))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a column of type %s cannot be part of a series", format_type_be(type)),
                errdetail("The type must have default hash and B-tree operator classes."));
    return entry;
}

} // namespace

void check_series_type(Oid type) {
    series_type_entry(type);
}

SeriesType::SeriesType(std::span<Var *const> per)
    : columns_(static_cast<Column *>(palloc(sizeof(Column) * per.size())), per.size()) {
    for (size_t i = 0; i < per.size(); i++)
        columns_[i] = {series_type_entry(per[i]->vartype), per[i]->varcollid};
}

uint32 SeriesType::hash(SeriesKey key) const {
    uint32 hash = 0;
    for (const auto [type, collation] : columns_)
        if (const auto [value, is_null] = *key++; !is_null)
            hash = hash_combine(
                hash, DatumGetUInt32(FunctionCall1Coll(&type->hash_proc_finfo, collation, value)));
    return hash;
}

bool SeriesType::equal(SeriesKey a, SeriesKey b) const {
    for (const auto [type, collation] : columns_) {
        if (a->isnull != b->isnull)
            return false;
        if (!a->isnull && a->value != b->value &&
            !DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, collation, a->value, b->value)))
            return false;
        a++, b++;
    }
    return true;
}

int SeriesType::compare(SeriesKey a, SeriesKey b) const {
    for (const auto [type, collation] : columns_) {
        const int order = a->isnull || b->isnull
                              ? a->isnull - b->isnull
                              : DatumGetInt32(FunctionCall2Coll(&type->cmp_proc_finfo, collation,
                                                                a->value, b->value));
        if (order != 0)
            return order;
        a++, b++;
    }
    return 0;
}

const char *SeriesType::describe(SeriesKey key) const {
    StringInfo text = makeStringInfo();
    for (size_t i = 0; i < columns_.size(); i++) {
        Oid output;
        bool is_varlena;
        getTypeOutputInfo(columns_[i].type->type_id, &output, &is_varlena);
        appendStringInfo(text, "%s%s", i == 0 ? "" : ", ",
                         key[i].isnull ? "null" : OidOutputFunctionCall(output, key[i].value));
    }
    return psprintf("(%s)", text->data);
}

Series *SeriesSet::find(SeriesKey key) {
    if (recent_ && type.equal(recent_->key, key))
        return recent_;
    if (!index_)
        return nullptr;
    const Series wanted{&type, key, {}};
    const Series *pointer = &wanted;
    auto *entry = static_cast<Series **>(hash_search(index_, &pointer, HASH_FIND, nullptr));
    return entry ? recent_ = *entry : nullptr;
}

Series *SeriesSet::find_or_add(SeriesKey key) {
    if (Series *series = find(key))
        return series;

    MemoryContext caller = MemoryContextSwitchTo(context_);
    const std::span columns = type.columns();
    auto *series =
        static_cast<Series *>(palloc(sizeof(Series) + sizeof(NullableDatum) * columns.size()));
    auto *copy = reinterpret_cast<NullableDatum *>(series + 1);
    for (size_t i = 0; i < columns.size(); i++) {
        const TypeCacheEntry *layout = columns[i].type;
        copy[i] = key[i];
        // The series may outlast the row's TOAST data.
        if (!key[i].isnull)
            copy[i].value = layout->typlen == -1
                                ? PointerGetDatum(PG_DETOAST_DATUM_COPY(key[i].value))
                                : datumCopy(key[i].value, layout->typbyval, layout->typlen);
    }
    *series = {&type, copy, {}};

    if (all_ && !index_) {
        HASHCTL control{};
        control.keysize = control.entrysize = sizeof(Series *);
        control.hash = hash_entry;
        control.match = entries_differ;
        control.hcxt = context_;
        index_ = hash_create("uuidx series", 32, &control,
                             HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
        add_to_index(recent_);
    }
    all_ = lappend(all_, series);
    if (index_)
        add_to_index(series);
    MemoryContextSwitchTo(caller);
    return recent_ = series;
}

void SeriesSet::add_to_index(Series *series) {
    hash_search(index_, &series, HASH_ENTER, nullptr);
}

} // namespace uuidx::gapless
