// Converts between Id128 and the Datum of a uuid or ulid. The two types are stored alike.
#pragma once

#include "pg/postgres.hpp"

#include "core/bytes.hpp"

extern "C" {
#include "utils/uuid.h"
}

namespace uuidx {

inline Id128 datum_to_id128(Datum datum) {
    return Id128::load(DatumGetUUIDP(datum)->data);
}

inline Datum id128_to_datum(Id128 id) {
    auto *uuid = static_cast<pg_uuid_t *>(palloc(sizeof(pg_uuid_t)));
    id.store(uuid->data);
    return UUIDPGetDatum(uuid);
}

} // namespace uuidx
