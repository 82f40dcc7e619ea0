#include "services/daemon/runtime_access.hpp"

#include <algorithm>
#include <map>

#include "actors/caf/actor_bridge.hpp"
#include "actors/runtime/droppable.hpp"
#include "config/policy/effective_criteria.hpp"
#include "config/policy/sharing.hpp"
#include "services/chat/sharing.hpp"
#include "services/daemon/socket_frame_channel.hpp"
#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {

using daemon::running_copy;

namespace {

/// Dropping the result closes the bridge.
std::shared_ptr<actors::actor_bridge> bridge_over(const host& side, transports::unique_fd socket) {
  auto& io = *runtime_of(side)->reactor();
  const auto bridge = std::make_shared<actors::actor_bridge>(
      runtime_of(side)->system(), [&io](std::function<void()> task) { io.post(std::move(task)); },
      make_socket_frame_channel(io, std::move(socket)),
      actors::actor_bridge::options{"the daemon has stopped", actors::is_droppable});
  return {bridge.get(), [bridge](void*) { bridge->close(); }};
}

template <class Handle>
bridge_handle export_actor(const host& owner, const Handle& actor, transports::unique_fd socket) {
  auto bridge = bridge_over(owner, std::move(socket));
  bridge->export_actor(caf::actor_cast<caf::strong_actor_ptr>(actor));
  return bridge;
}

/// Makes a request of the host's workspace.
template <class Message>
pending<void> ask_workspace(const host& asked, Message message) {
  return runtime_of(asked)->ask<void>(runtime_of(asked)->workspace(), std::move(message));
}

std::vector<std::string> reasons_not_shared(const actors::server_copy& one,
                                            const actors::server_copy& other) {
  const auto terms = [](const actors::server_spec& spec) {
    auto made = configuration::effective_sharing_criteria(spec.policy, spec.entry, spec.project_dir,
                                                          *spec.environment);
    // The entry in a spec no longer names its file, so the folder is taken from the spec.
    if (!made.command_dir.empty()) made.command_dir = spec.command_dir;
    return made;
  };
  auto found = configuration::differences(terms(*one.spec), terms(*other.spec));
  if (!one.roots.empty() && !other.roots.empty() &&
      !configuration::same_roots(one.roots, other.roots))
    found.emplace_back("the roots");
  if (found.empty() && !one.credentials_digest.empty() && !other.credentials_digest.empty() &&
      one.credentials_digest != other.credentials_digest)
    found.emplace_back("what its !command printed");
  if (configuration::share_of(one.spec->entry) == share_mode::session)
    found.emplace_back("its client (share: session)");
  else if (found.empty() && (one.is_owned || other.is_owned))
    found.emplace_back("the client that has written to it");
  else if (found.empty())
    found.emplace_back(one.spec->entry.env_file.empty() ? "the roots or its folder"
                                                        : "its envFile");
  return found;
}

std::vector<running_copy> by_name(const std::vector<actors::server_copy>& copies,
                                  std::uint64_t viewer, const std::string& viewers_project) {
  std::map<std::string, std::vector<const actors::server_copy*>> groups;
  for (const auto& copy : copies)
    for (const auto& [project, name] : copy.known_as)
      if (auto& group = groups[name]; group.empty() || group.back() != &copy)
        group.push_back(&copy);

  std::vector<running_copy> all;
  for (const auto& [name, group] : groups) {
    auto own = std::ranges::find_if(
        group, [&](const auto* copy) { return std::ranges::count(copy->clients, viewer) > 0; });
    if (own == group.end())
      own = std::ranges::find_if(group,
                                 [wanted = std::pair{viewers_project, name}](const auto* copy) {
                                   return std::ranges::count(copy->known_as, wanted) > 0;
                                 });
    const auto* reference = own != group.end() ? *own : group.front();
    for (const auto* copy : group) {
      auto& added = all.emplace_back(running_copy{copy->id, copy->info, {}, copy->clients});
      added.info.name = name;
      for (const auto& [project, known] : copy->known_as)
        if (known == name) added.projects.push_back(project);
      if (copy != reference) added.differences = reasons_not_shared(*copy, *reference);
    }
  }
  return all;
}

}  // namespace

host open_tenant_host(const host& owner, tenant_options terms, config configuration,
                      host_options options) {
  const auto identity = actors::client_named(actors::client_kind::relay, terms.session);
  return make_host(
      {.owner = &owner, .tenant = {terms.client, identity, std::move(terms.roots), terms.share}},
      std::move(configuration), std::move(options));
}

pending<void> set_roots(const host& tenant, json_text roots) {
  return ask_workspace(tenant, actors::declare_roots{std::move(roots)});
}

subscription register_client(const host& served) {
  const auto& inner = runtime_of(served);
  return inner->register_client(inner->workspace());
}

void act_as_command(const host& running) {
  const auto& inner = runtime_of(running);
  inner->send(inner->workspace(), actors::act_as_command{});
}

bridge_handle export_supervisor(const host& owner, transports::unique_fd socket) {
  return export_actor(owner, runtime_of(owner)->supervisor(), std::move(socket));
}

std::pair<bridge_handle, pending<void>> use_remote_supervisor(const host& borrower,
                                                              transports::unique_fd socket,
                                                              std::uint64_t client) {
  const auto bridge = bridge_over(borrower, std::move(socket));
  const auto supervisor = caf::actor_cast<actors::supervisor_actor>(bridge->import_actor());
  return {bridge,
          ask_workspace(borrower, actors::set_supervisor{supervisor, actors::tenant_info{client}})};
}

pending<void> use_local_supervisor(const host& borrower) {
  return ask_workspace(borrower, actors::set_supervisor{runtime_of(borrower)->supervisor()});
}

bridge_handle export_chats(const host& owner, const chats& running, transports::unique_fd socket) {
  return export_actor(owner, chat_manager_of(running), std::move(socket));
}

std::pair<bridge_handle, chats> use_remote_chats(const host& borrower, transports::unique_fd socket,
                                                 const load_options& from) {
  const auto bridge = bridge_over(borrower, std::move(socket));
  return {bridge, chats_at(bridge->import_actor(), borrower, from)};
}

pending<std::vector<running_copy>> list_copies(const host& owner, std::uint64_t viewer,
                                               const std::string& project) {
  const auto& inner = runtime_of(owner);
  return inner->ask<std::vector<running_copy>, std::vector<actors::server_copy>>(
      inner->supervisor(), actors::list_instances{},
      [viewer, project](const std::vector<actors::server_copy>& copies) {
        return by_name(copies, viewer, project);
      });
}

pending<std::string> log_of_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<std::string>(inner->supervisor(), actors::control_copy{copy, false});
}

pending<void> reconnect_copy(const host& owner, std::uint64_t copy) {
  const auto& inner = runtime_of(owner);
  return inner->ask<void, std::string>(inner->supervisor(), actors::control_copy{copy, true});
}

}  // namespace troupe::services
