#include "pg/owner.hpp"

extern "C" {
#include "access/htup_details.h"
#include "catalog/objectaddress.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace uuidx {

Form_pg_class class_row(Oid relation) {
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));
    if (!tuple)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", relation));
    return reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
}

bool caller_owns(Oid relation) {
    return has_privs_of_role(GetUserId(), owner_of(relation));
}

void require_owner(Oid relation) {
    if (!caller_owns(relation))
        aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(relation)),
                       get_rel_name(relation));
}

void lock_owned(Oid relation, LOCKMODE lock) {
    require_owner(relation);
    LockRelationOid(relation, lock);
    require_owner(relation); // the owner may have changed while we waited
}

const char *sql_name(Oid relation) {
    const Form_pg_class row = class_row(relation);
    return quote_qualified_identifier(get_namespace_name(row->relnamespace), NameStr(row->relname));
}

const char *sql_revoke_from_others(Oid relation) {
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));
    bool is_null;
    const Datum acl = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_relacl, &is_null);
    if (is_null)
        return nullptr;

    const char *grantees = "PUBLIC";
    Oid *roles;
    const int count = aclmembers(DatumGetAclP(acl), &roles);
    for (const Oid role : std::span(roles, count))
        if (role != owner_of(relation))
            grantees =
                psprintf("%s, %s", grantees, quote_identifier(GetUserNameFromId(role, false)));
    return psprintf("REVOKE ALL ON %s FROM %s", sql_name(relation), grantees);
}

Identity become_owner(Oid relation) {
    Identity caller{};
    GetUserIdAndSecContext(&caller.user, &caller.security_context);
    SetUserIdAndSecContext(owner_of(relation),
                           caller.security_context | SECURITY_LOCAL_USERID_CHANGE |
                               SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
    caller.settings_level = NewGUCNestLevel();
    set_meanwhile("search_path", "pg_catalog, pg_temp");
    return caller;
}

void resume(const Identity &caller) {
    AtEOXact_GUC(false, caller.settings_level);
    SetUserIdAndSecContext(caller.user, caller.security_context);
}

bool acting_as_owner(Oid relation) {
    return InSecurityRestrictedOperation() && InNoForceRLSOperation() &&
           GetUserId() == owner_of(relation);
}

void set_meanwhile(const char *name, const char *value) {
    set_config_option(name, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

} // namespace uuidx
