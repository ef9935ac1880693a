// Lets the install script and the audit take YugabyteDB's branches.
#include "pg/platforms/yugabyte.hpp"

SQL_FUNCTION(uuidx_on_yugabyte) {
    PG_RETURN_BOOL(uuidx::yugabyte::running());
}
