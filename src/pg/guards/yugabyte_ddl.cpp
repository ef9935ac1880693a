// DDL on guarded tables, on YugabyteDB.
//
// On PostgreSQL, ddl.cpp checks the rows that an attached partition brings, and those that were
// written while a guard's triggers were disabled. It counts on table locks, on DDL that rolls back,
// and on knowing which transaction wrote a catalog row. YugabyteDB gives none of these, so there
// the commands that would let rows in unchecked are refused.
#include "pg/guards/own_ddl.hpp"
#include "pg/guards/preconditions.hpp"
#include "pg/guards/query.hpp"
#include "pg/owner.hpp"

extern "C" {
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "utils/lsyscache.h"
}

namespace uuidx::guards {
namespace {

// InvalidOid if the command is about to fail, because there is no such table or it is another's.
Oid own_table(const RangeVar *name) {
    const Oid table = RangeVarGetRelid(name, NoLock, true);
    return OidIsValid(table) && caller_owns(table) ? table : InvalidOid;
}

[[noreturn]] void refuse(const char *action, Oid table) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot %s guarded table \"%s\" on YugabyteDB", action, get_rel_name(table)),
            errdetail("The guard would not check the rows that this lets in."),
            errhint("Drop the guard, and add it again afterwards."));
}

void check_attach(Oid table, const PartitionCmd &command) {
    List *guards = guards_on(table);
    const Oid partition = guards ? own_table(command.name) : InvalidOid;
    if (!OidIsValid(partition))
        return;
    for (const ListCell &member : cells(find_all_inheritors(partition, AccessShareLock, nullptr))) {
        const Oid leaf = member.oid_value;
        refuse_unseen_rows(*items<Guard>(guards)[0]->kind, table, leaf);
        if (get_rel_relkind(leaf) == RELKIND_RELATION &&
            query_as_owner(leaf, psprintf("SELECT FROM ONLY %s LIMIT 1", sql_name(leaf))).rows)
            refuse("attach a partition that has rows to", table);
    }
}

// A null name stands for all triggers. The command reaches those of the partitions too.
void check_disable(Oid table, const char *name) {
    for (const ListCell &member : cells(find_all_inheritors(table, NoLock, nullptr)))
        for (const TriggerRow *trigger : items<TriggerRow>(triggers_on(member.oid_value)))
            if (kind_of(trigger->function) && (!name || strcmp(name, trigger->name) == 0))
                refuse("disable the triggers of", member.oid_value);
}

} // namespace
} // namespace uuidx::guards

using namespace uuidx;
using namespace uuidx::guards;

SQL_FUNCTION(uuidx_refuse_unchecked_rows) {
    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("refuse_unchecked_rows() can be called only as an event trigger"));
    const auto *statement =
        reinterpret_cast<AlterTableStmt *>(castNode(EventTriggerData, fcinfo->context)->parsetree);
    const Oid table = IsA(statement, AlterTableStmt) && !is_own_ddl()
                          ? own_table(statement->relation)
                          : InvalidOid;
    if (!OidIsValid(table))
        PG_RETURN_VOID();

    for (const auto *command : items<AlterTableCmd>(statement->cmds))
        switch (command->subtype) {
        case AT_AttachPartition:
            check_attach(table, *castNode(PartitionCmd, command->def));
            break;
        case AT_DisableTrig:
        case AT_DisableTrigAll:
        case AT_DisableTrigUser:
        case AT_EnableReplicaTrig:
            check_disable(table, command->name);
            break;
        default:
            break;
        }
    PG_RETURN_VOID();
}
