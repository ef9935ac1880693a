// The keys that this session has read. Reading one costs several times an index lookup, so the
// session keeps it until its table or any role changes.
//
// Both functions raise an error unless the current user may use the key. A result lasts until the
// next call of either.
#pragma once

#include "pg/postgres.hpp"

#include "core/public_ids.hpp"

namespace uuidx {

const MaskingKey &masking_key(Oid table);

// Also raises an error if the prefix is not valid.
const Encoding &encoding_of(Oid table, std::string_view prefix);

} // namespace uuidx
