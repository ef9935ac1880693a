// The objectid type: input and output, the generator, and what its operator classes need.
#include "pg/compat.hpp"

#include "pg/clock.hpp"
#include "pg/random.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/objectid_datum.hpp"

extern "C" {
#include "libpq/pqformat.h"
#include "utils/sortsupport.h"
}

using namespace uuidx;

namespace {

int compare(Datum left, Datum right, SortSupport = nullptr) {
    const auto order = datum_to_objectid(left) <=> datum_to_objectid(right);
    return std::is_gt(order) - std::is_lt(order);
}

int compare_arguments(FunctionCallInfo fcinfo) {
    return compare(PG_GETARG_DATUM(0), PG_GETARG_DATUM(1));
}

// Makes an abbreviated sort key. sort_key() needs the same pivot throughout a sort, so we keep the
// first id that we see.
Datum abbreviate(Datum datum, SortSupport sort) {
    if (!sort->ssup_extra)
        sort->ssup_extra = std::memcpy(MemoryContextAlloc(sort->ssup_cxt, ObjectId::size),
                                       objectid_bytes(datum), ObjectId::size);
    const ObjectId pivot = datum_to_objectid(PointerGetDatum(sort->ssup_extra));
    return sort_key(datum_to_objectid(datum), pivot) >> (64 - BITS_PER_BYTE * sizeof(Datum));
}

} // namespace

SQL_FUNCTION(uuidx_objectid) {
    static std::optional<ObjectIdGenerator> generator;
    if (!generator)
        generator.emplace(random_word());
    const int64_t now = wall_clock().seconds;
    if (now < 0 || now > UINT32_MAX)
        ereport(ERROR, (errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                        errmsg("the system clock is out of range for an ObjectId")));
    return objectid_to_datum(generator->next(static_cast<uint32_t>(now)));
}

SQL_FUNCTION(uuidx_objectid_in) {
    const std::string_view input = PG_GETARG_CSTRING(0);
    ObjectId id;
    if (const ParseStatus status = parse_objectid(input, id); !status.ok())
        return report_invalid_text("objectid", input, status, fcinfo->context);
    return objectid_to_datum(id);
}

SQL_FUNCTION(uuidx_objectid_out) {
    auto *out = static_cast<char *>(palloc(ObjectId::text_length + 1));
    format_objectid(datum_to_objectid(PG_GETARG_DATUM(0)), out);
    out[ObjectId::text_length] = '\0';
    PG_RETURN_CSTRING(out);
}

SQL_FUNCTION(uuidx_objectid_recv) {
    auto *bytes = static_cast<char *>(palloc(ObjectId::size));
    pq_copymsgbytes(reinterpret_cast<StringInfo>(PG_GETARG_POINTER(0)), bytes, ObjectId::size);
    PG_RETURN_POINTER(bytes);
}

SQL_FUNCTION(uuidx_objectid_send) {
    // bytea and text have the same layout, so text's constructor serves for both.
    const auto *bytes = static_cast<const char *>(PG_GETARG_POINTER(0));
    PG_RETURN_POINTER(cstring_to_text_with_len(bytes, ObjectId::size));
}

SQL_FUNCTION(uuidx_objectid_lt) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) < 0);
}

SQL_FUNCTION(uuidx_objectid_le) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) <= 0);
}

SQL_FUNCTION(uuidx_objectid_eq) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) == 0);
}

SQL_FUNCTION(uuidx_objectid_ge) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) >= 0);
}

SQL_FUNCTION(uuidx_objectid_gt) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) > 0);
}

SQL_FUNCTION(uuidx_objectid_ne) {
    PG_RETURN_BOOL(compare_arguments(fcinfo) != 0);
}

SQL_FUNCTION(uuidx_objectid_cmp) {
    PG_RETURN_INT32(compare_arguments(fcinfo));
}

SQL_FUNCTION(uuidx_objectid_smaller) {
    return PG_GETARG_DATUM(compare_arguments(fcinfo) > 0);
}

SQL_FUNCTION(uuidx_objectid_larger) {
    return PG_GETARG_DATUM(compare_arguments(fcinfo) < 0);
}

SQL_FUNCTION(uuidx_objectid_sortsupport) {
    auto *sort = reinterpret_cast<SortSupport>(PG_GETARG_POINTER(0));
    sort->comparator = compare;
    if (sort->abbreviate) {
        sort->ssup_extra = nullptr;
        sort->comparator = ssup_datum_unsigned_cmp;
        sort->abbrev_converter = abbreviate;
        sort->abbrev_full_comparator = compare;
        // Never abort abbreviation: making a key costs about one comparison, so it would save
        // nothing.
        sort->abbrev_abort = [](int, SortSupport) { return false; };
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(uuidx_objectid_hash) {
    PG_RETURN_INT32(static_cast<int32>(hash_of(datum_to_objectid(PG_GETARG_DATUM(0)), 0)));
}

SQL_FUNCTION(uuidx_objectid_hash_extended) {
    PG_RETURN_UINT64(hash_of(datum_to_objectid(PG_GETARG_DATUM(0)), PG_GETARG_INT64(1)));
}

// For BRIN's minmax-multi class, which merges the closest ranges. The lower id comes first.
SQL_FUNCTION(uuidx_objectid_distance) {
    const ObjectId low = datum_to_objectid(PG_GETARG_DATUM(0));
    const ObjectId high = datum_to_objectid(PG_GETARG_DATUM(1));
    const uint32_t seconds = high.seconds - low.seconds - (high.rest < low.rest);
    PG_RETURN_FLOAT8(seconds + static_cast<double>(high.rest - low.rest) * 0x1p-64);
}
