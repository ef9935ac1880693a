// A sample can miss the one value that a change of type would spell in another way. So the audit's
// fix passes each converted value through this function, and fails rather than change one.
#include "pg/postgres.hpp"

extern "C" {
#include "utils/lsyscache.h"
}

namespace uuidx::audit {
namespace {

const char *argument_as_text(FunctionCallInfo fcinfo, int n) {
    Oid output;
    bool is_varlena;
    getTypeOutputInfo(get_fn_expr_argtype(fcinfo->flinfo, n), &output, &is_varlena);
    return OidOutputFunctionCall(output, PG_GETARG_DATUM(n));
}

} // namespace

SQL_FUNCTION(uuidx_same_text) {
    const char *before = argument_as_text(fcinfo, 0), *after = argument_as_text(fcinfo, 1);
    if (strcmp(before, after) != 0)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("the id \"%s\" would read back as \"%s\"", before, after),
                errhint("Make sure that no client or other column compares these ids as text, "
                        "then change the type with a plain cast."));
    return PG_GETARG_DATUM(1);
}

} // namespace uuidx::audit
