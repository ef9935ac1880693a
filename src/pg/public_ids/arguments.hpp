// What the functions for masked ids, encoded ids and TypeIDs share in their arguments and results.
#pragma once

#include "pg/compat.hpp"

#include "core/typeid.hpp"
#include "pg/types/id_text.hpp"
#include "pg/types/uuid_datum.hpp"

namespace uuidx {

inline void require_valid_prefix(std::string_view prefix) {
    if (!check_prefix(prefix).ok())
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid prefix for an id: \"%.*s\"", static_cast<int>(prefix.size()),
                   prefix.data()),
            errdetail("A prefix has at most %zu characters: the letters a to z, and underscores "
                      "between them.",
                      max_prefix_length),
            prefix.ends_with('_') ? errhint("Leave out the underscore after the prefix.") : 0);
}

// The text of an id with this prefix. write(char *) writes it and returns its length.
template <typename Write>
Datum prefixed_text(std::string_view prefix, Write write) {
    auto *result = static_cast<text *>(palloc(VARHDRSZ + prefix.size() + 1 + ulid_length));
    SET_VARSIZE(result, VARHDRSZ + write(VARDATA(result)));
    return PointerGetDatum(result);
}

inline Datum id_datum(Id128 id) {
    return id128_to_datum(id);
}

inline Datum id_datum(int64_t id) {
    return Int64GetDatum(id);
}

template <typename Id>
Datum id_or_null(FunctionCallInfo fcinfo, std::optional<Id> id) {
    if (id)
        return id_datum(*id);
    PG_RETURN_NULL();
}

} // namespace uuidx
