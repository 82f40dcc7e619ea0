#include "services/daemon/service/relay_tenant.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>
#include <system_error>

#include "config/policy/overlays.hpp"
#include "config/policy/sharing.hpp"
#include "protocol/json/view.hpp"
#include "protocol/tools/unknown.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/daemon/service/handshake.hpp"
#include "services/gateway/access.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::daemon {
namespace {

load_options sources_in(const control_record& hello) {
  load_options sources{.project_dir = hello["project"], .environment = environment_in(hello)};
  if (!hello.has("import")) return sources;
  auto& hosts = sources.imports.emplace();
  std::istringstream list{hello["import"]};
  for (std::string host; std::getline(list, host, ',');) hosts.push_back(host);
  return sources;
}

/// For `attach SERVER`: disables the other entries, whose servers the relay would keep alive.
/// Entries that equal the wanted one stay enabled, because their order decides which copy each name
/// gets.
result<config> narrowed(result<config> loaded, const std::string& server) {
  if (!loaded || server.empty()) return loaded;
  const auto identity_of = [&](const server_config& entry) {
    return configuration::sharing_criteria_of(entry, loaded->project_dir,
                                              loaded->environment.value_or(string_map{}))
        .digest();
  };
  std::set<std::string> wanted;
  for (const auto& entry : loaded->servers)
    if (entry.name == server && configuration::has_target(entry)) wanted.insert(identity_of(entry));
  std::set<std::string> names{server};
  for (const auto& entry : loaded->servers)
    if (wanted.contains(identity_of(entry))) names.insert(entry.name);
  // The others are not removed, so that the variables which they name stay hidden from this server.
  for (auto& entry : loaded->servers) entry.enabled = entry.enabled && names.contains(entry.name);
  return loaded;
}

/// For `attach NAME -- COMMAND`. Only the settings come from the files, and a broken file is
/// ignored.
config inline_server_config(const control_record& hello, const std::vector<std::string>& words) {
  auto sources = sources_in(hello);
  sources.imports.emplace();
  config made{.project_dir = sources.project_dir, .environment = sources.environment};
  if (const auto loaded = load_config(sources)) made.settings = loaded->settings;
  made.settings.filters.clear();
  // Without Troupe, the MCP host would wait for the server to start. It may ask for the tools only
  // once.
  if (auto& wait = made.settings.gateway.list_wait; wait == gateway_settings{}.list_wait)
    wait = made.settings.first_launch_timeout;
  const auto directory = hello["directory"];
  made.servers.push_back({.name = hello["server"],
                          .command = words.front(),
                          .args = {words.begin() + 1, words.end()},
                          .cwd = directory == made.project_dir ? "" : directory,
                          .inherit_secrets = true});
  return made;
}

result<config> configuration_for(const control_record& hello) {
  if (const auto words = hello.all("word"); !words.empty())
    return inline_server_config(hello, words);
  auto loaded = load_config(sources_in(hello));
  if (!loaded || !hello.has("server")) return loaded;
  std::vector<std::string> names;
  for (const auto& entry : loaded->servers) names.push_back(entry.name);
  if (std::ranges::count(names, hello["server"]) > 0)
    return narrowed(std::move(loaded), hello["server"]);
  return protocol::unknown_server(hello["server"], names);
}

}  // namespace

result<std::shared_ptr<relay_tenant>> relay_tenant::open(
    const troupe::host& owner, std::uint64_t client, const control_record& hello,
    const log_sink& log, const audit_sink& audit, const transports::client_budgets& budgets,
    const std::shared_ptr<activity_log>& activity) {
  auto loaded = configuration_for(hello);
  if (!loaded) return loaded.error();
  auto sockets = socket_pair();
  if (!sockets) return sockets.error();

  const auto name = "client-" + std::to_string(client);
  const auto own_log = [log, name](log_record record) {
    record.server = record.server.empty() ? name : name + ' ' + record.server;
    log(record);
  };
  for (const auto& warning : loaded->warnings) own_log({log_level::warning, {}, warning});
  const auto server = hello["server"];
  const auto rules = loaded->settings;
  const auto project = loaded->project_dir;
  const bool has_files = loaded->origin.has_value();
  services::tenant_options terms{
      client, hello.has("session") ? hello["session"] : transports::random_secret(),
      roots_in(hello), configuration::share_mode_named(hello["share"])};
  const auto client_id = services::client_id_of_relay(terms.session);
  // The servers start once the client has said what it can do.
  host_options options{.autostart = false, .logger = own_log};
  if (const auto& origin = loaded->origin)
    options.load = [sources = *origin, server] { return narrowed(load_config(sources), server); };
  auto made = std::make_shared<relay_tenant>(
      services::open_tenant_host(owner, std::move(terms), std::move(*loaded), std::move(options)),
      project, has_files);
  made->statuses_ = made->host.on_status([own_log, server](const server_info& info) {
    if (info.error && (server.empty() || info.name == server))
      own_log({log_level::warning, info.name,
               std::string{to_string(info.status)} + ": " + info.error->message});
  });
  made->gateway_.emplace(made->host.main_scope(), gateway_options{rules.gateway, rules.limits});
  gateway_access::audit_in_batches(*made->gateway_, audit, nullptr);
  gateway_access::share_budgets(*made->gateway_, budgets);
  made->activity_ = activity;
  made->client_id_ = client_id;
  gateway_access::report_client_names(*made->gateway_, [activity, client_id,
                                                        project](const std::string& host_name) {
    activity->name_client(client_id, std::make_shared<activity_log::caller>(activity_log::caller{
                                         host_name.empty() ? "unnamed" : host_name, project}));
  });
  const int near_end = sockets->first.get();
  made->served = made->gateway_->serve(near_end, near_end, {.server = server, .name = name});
  if (made->served->ready() && !made->served->get()) return made->served->get().error();
  made->socket = std::move(sockets->second);
  return made;
}

relay_tenant::~relay_tenant() {
  gateway_.reset();
  if (activity_) activity_->name_client(client_id_, nullptr);
}

std::string relay_tenant::host_name() const {
  const auto named = activity_->client_named(client_id_);
  return named ? named->host : "";
}

json_text roots_in(const control_record& fields) {
  if (!fields.has("roots")) return {};
  const auto parsed = json_text::parse(fields["roots"]);
  return parsed && protocol::json_view{*parsed}.is_array() ? *parsed
                                                           : protocol::unchecked_json("[]");
}

result<std::pair<transports::unique_fd, transports::unique_fd>> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return error{errc::limit,
                 "the daemon cannot create a socket: " + std::generic_category().message(errno)};
  return std::pair{transports::unique_fd{ends[0]}, transports::unique_fd{ends[1]}};
}

}  // namespace troupe::daemon
