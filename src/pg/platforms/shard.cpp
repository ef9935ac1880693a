// uuidx_shard() for each kind of id.
#include "pg/postgres.hpp"

#include "core/shard.hpp"
#include "pg/types/objectid_datum.hpp"
#include "pg/types/uuid_datum.hpp"

namespace uuidx {
namespace {

Datum shard(Id128 id, int32 buckets) {
    if (buckets < 1) [[unlikely]]
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("number of buckets must be greater than zero"));
    return UInt32GetDatum(shard_of(id, buckets));
}

} // namespace
} // namespace uuidx

using namespace uuidx;

SQL_FUNCTION(uuidx_shard_uuid) {
    return shard(datum_to_id128(PG_GETARG_DATUM(0)), PG_GETARG_INT32(1));
}

SQL_FUNCTION(uuidx_shard_objectid) {
    const ObjectId id = datum_to_objectid(PG_GETARG_DATUM(0));
    return shard({id.seconds, id.rest}, PG_GETARG_INT32(1));
}

SQL_FUNCTION(uuidx_shard_bigint) {
    return shard({0, static_cast<uint64_t>(PG_GETARG_INT64(0))}, PG_GETARG_INT32(1));
}
