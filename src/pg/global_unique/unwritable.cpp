#include "pg/global_unique/unwritable.hpp"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_type.h"
}

namespace uuidx::guards {
namespace {

// Some of SQL's comparisons cannot name the schema of their operator. In a trigger or a dump they
// would take one of pg_catalog, and so compare citext as text.
bool hides_operator(Node *node) {
    List *operators = NIL;
    if (IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
        operators = list_make1_oid(reinterpret_cast<OpExpr *>(node)->opno);
    else if (IsA(node, RowCompareExpr))
        operators = castNode(RowCompareExpr, node)->opnos;
    else if (IsA(node, CaseExpr) && castNode(CaseExpr, node)->arg)
        for (const CaseWhen *branch : items<CaseWhen>(castNode(CaseExpr, node)->args))
            if (IsA(branch->expr, OpExpr))
                operators = lappend_oid(operators, castNode(OpExpr, branch->expr)->opno);
    return std::any_of(cells(operators).begin(), cells(operators).end(),
                       [](const ListCell &cell) { return cell.oid_value >= FirstNormalObjectId; });
}

// Whether parsing a literal of the type may run a domain's constraint, as whoever adds the guard.
bool may_check_domain(Oid type) {
    for (const Oid inner :
         {get_element_type(type), get_range_subtype(type), get_multirange_range(type)})
        if (OidIsValid(inner))
            return may_check_domain(inner);
    return get_typtype(type) == TYPTYPE_DOMAIN || type_is_rowtype(type);
}

bool find_reason(Node *node, void *result) {
    if (!node)
        return false;
    const char *&reason = *static_cast<const char **>(result);
    if (hides_operator(node))
        reason = "It has NULLIF, IS DISTINCT FROM, a simple CASE or a row comparison with an "
                 "extension's operator, which a dump would lose. Write that with plain operators.";
    else if (IsA(node, Const) && may_check_domain(castNode(Const, node)->consttype))
        reason = "It has a literal that is a row, or holds values of a domain. Write that with "
                 "ROW, ARRAY or a range's constructor.";
    return reason || compat::walk_children(node, find_reason, result);
}

} // namespace

const char *find_unwritable(Node *expression) {
    const char *reason = nullptr;
    find_reason(expression, static_cast<void *>(&reason));
    return reason;
}

} // namespace uuidx::guards
