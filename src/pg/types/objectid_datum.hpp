// Converts between ObjectId and the Datum of an objectid.
#pragma once

#include "pg/postgres.hpp"

#include "core/objectid.hpp"

namespace uuidx {

inline const uint8_t *objectid_bytes(Datum datum) {
    return reinterpret_cast<const uint8_t *>(DatumGetPointer(datum));
}

inline ObjectId datum_to_objectid(Datum datum) {
    return ObjectId::load(objectid_bytes(datum));
}

inline Datum objectid_to_datum(ObjectId id) {
    auto *bytes = static_cast<uint8_t *>(palloc(ObjectId::size));
    id.store(bytes);
    return PointerGetDatum(bytes);
}

} // namespace uuidx
