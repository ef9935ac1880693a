// The one thing that uuidx_audit() cannot read from the catalogs.
#include "pg/yugabyte.hpp"

SQL_FUNCTION(uuidx_on_yugabyte) {
    PG_RETURN_BOOL(uuidx::yugabyte::running());
}
