// Defines the two settings by which uuidx knows YugabyteDB. See yugabyte.py.
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

void _PG_init(void) {
    static const char *const names[] = {"yb_enable_upsert_mode", "yb_disable_transactional_writes"};
    static bool values[lengthof(names)];

    for (size_t i = 0; i < lengthof(names); i++)
        DefineCustomBoolVariable(names[i], "Has no effect.", NULL, &values[i], false, PGC_USERSET,
                                 0, NULL, NULL, NULL);
}
