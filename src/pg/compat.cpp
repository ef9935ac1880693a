#include "pg/compat.hpp"

extern "C" {
#include "access/stratnum.h"
#include "catalog/pg_namespace.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "storage/dsm.h"
#include "storage/fd.h"
#include "storage/lmgr.h"
#include "storage/lwlock.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/rel.h"
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"
#endif
}

namespace uuidx::compat {

#if PG_VERSION_NUM >= 170000

void *named_segment(const char *name, size_t size, void (*init)(void *)) {
    bool found;
#if PG_VERSION_NUM >= 190000
    const auto call = [](void *memory, void *function) {
        (*static_cast<decltype(init) *>(function))(memory);
    };
    return GetNamedDSMSegment(name, size, call, &found, &init);
#else
    return GetNamedDSMSegment(name, size, init, &found);
#endif
}

#else

// Backends learn the segment's handle from a file. The main segment would be the usual place, but
// a lock table that has overflowed once keeps all its spare room until the next restart.
namespace {

// The file outlives the server, and its handle may by then be another segment's. Ours ends in its
// name.
dsm_segment *attach_segment(const char *path, std::string_view name, size_t size) {
    dsm_handle handle = DSM_HANDLE_INVALID;
    FILE *file = AllocateFile(path, "a+");
    if (!file || (fread(&handle, sizeof handle, 1, file) != 1 && ferror(file)) || FreeFile(file))
        ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", path));

    dsm_segment *segment = handle == DSM_HANDLE_INVALID ? nullptr : dsm_attach(handle);
    if (segment && (dsm_segment_map_length(segment) < size + name.size() ||
                    memcmp(static_cast<char *>(dsm_segment_address(segment)) + size, name.data(),
                           name.size()) != 0)) {
        dsm_detach(segment);
        return nullptr;
    }
    return segment;
}

dsm_segment *create_segment(const char *path, std::string_view name, size_t size,
                            void (*init)(void *)) {
    dsm_segment *segment = dsm_create(size + name.size(), 0);
    init(dsm_segment_address(segment));
    memcpy(static_cast<char *>(dsm_segment_address(segment)) + size, name.data(), name.size());

    const dsm_handle handle = dsm_segment_handle(segment);
    FILE *file = AllocateFile(path, "w");
    if (!file || fwrite(&handle, sizeof handle, 1, file) != 1 || FreeFile(file))
        ereport(ERROR, errcode_for_file_access(), errmsg("could not write file \"%s\": %m", path));
    dsm_pin_segment(segment);
    return segment;
}

} // namespace

void *named_segment(const char *name, size_t size, void (*init)(void *)) {
    const char *path = psprintf(PG_DYNSHMEM_DIR "/%s", name);
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    dsm_segment *segment = attach_segment(path, name, size);
    if (!segment)
        segment = create_segment(path, name, size, init);
    dsm_pin_mapping(segment);
    LWLockRelease(AddinShmemInitLock);
    return dsm_segment_address(segment);
}

#endif

const config_generic *find_setting(const char *name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, true, ERROR);
#else
    for (const config_generic *setting : std::span(get_guc_variables(), GetNumConfigOptions()))
        if (pg_strcasecmp(setting->name, name) == 0)
            return setting;
    return nullptr;
#endif
}

// Early releases of 15 and 16 lack CheckRelationOidLockedByMe(). Their function wants an open
// table, of which it reads only the lock's name.
bool holds_lock(Oid table, LOCKMODE lock, bool or_stronger) {
#if PG_VERSION_NUM >= 170000
    return CheckRelationOidLockedByMe(table, lock, or_stronger);
#else
    RelationData stand_in{};
    stand_in.rd_lockInfo.lockRelId = {table, MyDatabaseId};
    return CheckRelationLockedByMe(&stand_in, lock, or_stronger);
#endif
}

bool may_use_schema(Oid schema) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_USAGE) == ACLCHECK_OK;
#else
    return pg_namespace_aclcheck(schema, GetUserId(), ACL_USAGE) == ACLCHECK_OK;
#endif
}

void hook_new_tables(void (*new_handler)(PlannerInfo *, RelOptInfo *)) {
    static const auto handler = new_handler;
#if PG_VERSION_NUM >= 190000
    static build_simple_rel_hook_type next;
    next = build_simple_rel_hook;
    build_simple_rel_hook = [](PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry) {
        if (next)
            next(root, rel, entry);
        if (entry->rtekind == RTE_RELATION)
            handler(root, rel);
    };
#else
    static get_relation_info_hook_type next;
    next = get_relation_info_hook;
    get_relation_info_hook = [](PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel) {
        if (next)
            next(root, table, is_parent, rel);
        handler(root, rel);
    };
#endif
}

bool walk_children(Node *node, bool (*walker)(Node *, void *), void *context) {
#if PG_VERSION_NUM >= 160000
    return expression_tree_walker(node, walker, context);
#else
    const auto untyped = reinterpret_cast<void (*)()>(walker);
    return expression_tree_walker(node, reinterpret_cast<bool (*)()>(untyped), context);
#endif
}

#ifndef UUIDX_YUGABYTE

bool is_descending(const PathKey *key) {
#if PG_VERSION_NUM >= 180000
    return key->pk_cmptype == COMPARE_GT;
#else
    return key->pk_strategy == BTGreaterStrategyNumber;
#endif
}

List *sort_expressions(const PathKey *key, const RelOptInfo *rel) {
    List *expressions = NIL;
    const auto consider = [&](const EquivalenceMember *member) {
        if (bms_equal(member->em_relids, rel->relids))
            expressions = lappend(expressions, member->em_expr);
    };
#if PG_VERSION_NUM >= 180000
    EquivalenceMemberIterator members;
    setup_eclass_member_iterator(&members, key->pk_eclass, rel->relids);
    while (const EquivalenceMember *member = eclass_member_iterator_next(&members))
        consider(member);
#else
    for (const ListCell &cell : cells(key->pk_eclass->ec_members))
        consider(lfirst_node(EquivalenceMember, &cell));
#endif
    return expressions;
}

bool is_not_null(const RelOptInfo *rel, Relation table, AttrNumber column) {
#if PG_VERSION_NUM >= 170000
    return bms_is_member(column, rel->notnullattnums);
#else
    return TupleDescAttr(table->rd_att, column - 1)->attnotnull;
#endif
}

Path *concatenate(PlannerInfo *root, RelOptInfo *rel, List *paths, List *order) {
#if PG_VERSION_NUM >= 190000
    AppendPathInput input{};
    input.subpaths = paths;
    return &create_append_path(root, rel, input, order, nullptr, 0, false, rel->rows)->path;
#else
    return &create_append_path(root, rel, paths, NIL, order, nullptr, 0, false, rel->rows)->path;
#endif
}

#endif

} // namespace uuidx::compat
