#include "services/web/project_hosts.hpp"

#include <unistd.h>

#include <algorithm>

#include "services/daemon/runtime_access.hpp"
#include "services/web/web_context.hpp"

namespace troupe::web {

void project_host::recent_log::add(const log_record& record) {
  constexpr std::size_t most_lines = 200;
  const std::lock_guard lock{mutex_};
  auto& lines = lines_[record.server];
  if (lines.size() < most_lines && std::ranges::count(lines, record.message) == 0)
    lines.push_back(record.message);
}

std::vector<std::string> project_host::recent_log::lines_about(const std::string& server) const {
  const std::lock_guard lock{mutex_};
  const auto found = lines_.find(server);
  return found != lines_.end() ? found->second : std::vector<std::string>{};
}

std::shared_ptr<project_host> project_hosts::of(const project_context& project, const person& who) {
  const auto user = who.rank == role::member ? who : person{access_list::owner_id};
  const std::pair key{user.id, project.path};
  const std::lock_guard opening{opening_};
  {
    const std::lock_guard lock{mutex_};
    if (const auto found = hosts_.find(key);
        found != hosts_.end() &&
        found->second->environment_digest == digest_of_environment(project.environment))
      return found->second;
  }
  auto opened = open(project, user);
  const std::lock_guard lock{mutex_};
  return hosts_[key] = std::move(opened);
}

std::shared_ptr<project_host> project_hosts::open(const project_context& project,
                                                  const person& who) {
  const auto session = "web\n" + who.id + '\n' + project.path;
  const auto client = ++last_client_;
  const auto log = std::make_shared<project_host::recent_log>();
  auto opened = std::make_unique<project_host>(project_host{
      services::open_tenant_host(web_.setup.owner, {client, session},
                                 load_config(project.sources()).value(),
                                 {.autostart = false,
                                  .logger = [log](const log_record& record) { log->add(record); },
                                  .log_level = log_level::info}),
      client, digest_of_environment(project.environment), log});
  const auto announce = web_.announcer("servers");
  opened->subscriptions.push_back(opened->host.on_status([announce](const auto&) { announce(); }));
  opened->subscriptions.push_back(opened->host.on_tools_changed(announce));
  web_.setup.activity->name_client(
      services::client_id_of_relay(session),
      std::make_shared<daemon::activity_log::caller>(daemon::activity_log::caller{
          who.name.empty() ? "web" : "web: " + who.name, project.path}));
  // A host's end waits for its actors, and its last user may be the reactor.
  return {opened.release(), [&pool = web_.pool](project_host* left) {
            if (!pool.post([left] { delete left; })) delete left;
          }};
}

void project_hosts::reload() {
  const std::lock_guard lock{mutex_};
  for (const auto& [key, each] : hosts_)
    each->host.reload().then([announce = web_.announcer("servers")](const auto&) { announce(); });
}

void project_hosts::close(const std::string& person_id) {
  const std::lock_guard lock{mutex_};
  std::erase_if(
      hosts_, [&](const auto& each) { return person_id.empty() || each.first.first == person_id; });
}

std::vector<std::string> project_hosts::describe() const {
  const std::lock_guard lock{mutex_};
  std::vector<std::string> clients;
  clients.reserve(hosts_.size());
  for (const auto& [key, each] : hosts_)
    clients.push_back(protocol::object_writer{}
                          .count("id", each->client)
                          .integer("pid", getpid())
                          .string("kind", "web")
                          .string("project", key.second)
                          .string("host", "web")
                          .str());
  return clients;
}

}  // namespace troupe::web
