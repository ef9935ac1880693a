// Two writers with one node number can make the same id, so a doubt about it is always an error.
#include "pg/generators/node.hpp"

#include <charconv>

#include "core/id_text.hpp"
#include "pg/compat.hpp"
#include "pg/platforms/citus.hpp"
#include "pg/platforms/yugabyte.hpp"

extern "C" {
#include "access/xlog.h"
#include "access/xlogrecovery.h"
#include "utils/guc_tables.h"
}

namespace uuidx {
namespace {

constexpr const char *setting_name = "uuidx.node_id";
constexpr int max_node = 1023;
constexpr int max_citus_node = 255;
constexpr int first_derived_node = 512;

// The setting is a string that we parse at each use. If it were an integer, PostgreSQL would only
// warn of an invalid value, and go on with the default.
char *setting;

// Before the library is loaded, anyone may set any uuidx.* name. Such a value takes the place of
// the server's, and at load PostgreSQL drops it with a warning, without bringing the server's back.
bool setting_was_hidden;

int parse_setting() {
    const std::string_view text = trim(setting);
    unsigned number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size() || number > max_node)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid value for parameter \"%s\": \"%s\"", setting_name, setting),
                errdetail("It must be a whole number from 0 to %d.", max_node),
                errhint("Correct it in the server's configuration, and reload."));
    return static_cast<int>(number);
}

// Derives a node number from the cluster's system identifier. The identifier's low bits are
// initdb's process id, which is alike in all containers, so we mix in the other bits by dividing by
// a prime. Adding the timeline gives a promoted standby a number that its primary does not have.
int derived_number() {
    TimeLineID timeline;
    if (RecoveryInProgress())
        GetXLogReplayRecPtr(&timeline);
    else
        timeline = GetWALInsertionTimeLine();
    constexpr int choices = max_node + 1 - first_derived_node;
    return first_derived_node +
           static_cast<int>((GetSystemIdentifier() % 65521 + timeline) % choices);
}

} // namespace

void define_node_setting() {
    const config_generic *placeholder = compat::find_setting(setting_name);
    setting_was_hidden = placeholder && placeholder->source > PGC_S_ARGV;

    DefineCustomStringVariable(
        setting_name, "Sets the node number in this server's snowflakes and rowids.",
        "Each server that writes to the same tables needs its own, from 0 to 255.", &setting,
        nullptr, PGC_SIGHUP, 0, nullptr, nullptr, nullptr);
    MarkGUCPrefixReserved("uuidx");
}

NodeNumber configured_node() {
    if (setting_was_hidden)
        ereport(
            ERROR, errcode(ERRCODE_CANT_CHANGE_RUNTIME_PARAM),
            errmsg("parameter \"%s\" can be set only in the server's configuration", setting_name),
            errdetail("A session, role or database setting hides the server's value."),
            errhint(
                "Remove that setting (SET, PGOPTIONS, ALTER ROLE or ALTER DATABASE), and connect again."));
    if (setting)
        return {parse_setting(), "setting"};

    if (const std::optional<int> group = citus::local_group()) {
        if (*group > max_citus_node)
            ereport(
                ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("Citus group id %d is too large for a node number", *group),
                errhint("Set \"%s\" on this node to a number from 0 to %d that no other node has.",
                        setting_name, max_citus_node));
        return {*group, "citus"};
    }
    if (yugabyte::running())
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("parameter \"%s\" must be set on YugabyteDB", setting_name),
            errhint("Give each yb-tserver its own number from 0 to 255: --ysql_pg_conf_csv=%s=1",
                    setting_name));
    return {derived_number(), "derived"};
}

} // namespace uuidx
