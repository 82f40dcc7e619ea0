#include "services/daemon/runtime_access.hpp"

#include "actors/caf/remote_actor_bridge.hpp"
#include "actors/runtime/droppable.hpp"
#include "config/policy/folder_trust.hpp"
#include "services/chat/sharing.hpp"
#include "services/daemon/socket_frame_channel.hpp"
#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/store/store.hpp"

namespace troupe::services {

namespace {

/// Dropping the result closes the bridge.
std::shared_ptr<actors::remote_actor_bridge> bridge_over(const host& side,
                                                         transports::unique_fd socket) {
  auto& io = *runtime_of(side)->reactor();
  const auto bridge = std::make_shared<actors::remote_actor_bridge>(
      runtime_of(side)->system(), [&io](std::function<void()> task) { io.post(std::move(task)); },
      make_socket_frame_channel(io, std::move(socket)),
      actors::remote_actor_bridge::options{"the daemon has stopped", actors::is_droppable});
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

}  // namespace

host open_observed_host(const std::shared_ptr<daemon::activity_log>& log, config configuration,
                        host_options options) {
  const auto observe = [log](std::uint64_t copy, const actors::server_spec& spec) {
    return log->observe(copy, spec.entry.name, spec.project_dir);
  };
  return make_host({.observe = observe}, std::move(configuration), std::move(options));
}

std::uint64_t client_id_of_relay(const std::string& session) {
  return actors::client_named(actors::client_kind::relay, session).id;
}

host open_tenant_host(const host& owner, tenant_options terms, config configuration,
                      host_options options) {
  const auto identity = actors::client_named(actors::client_kind::relay, terms.session);
  return make_host(
      {.owner = &owner, .tenant = {terms.client, identity, std::move(terms.roots), terms.share}},
      std::move(configuration), std::move(options));
}

void offer_to_chats(const host& owner, const chats& running, const std::string& project,
                    const local_server& server) {
  const auto& name = server.spec().name;
  auto entry = register_local_server(owner, name + ' ' + project, server);
  entry.name = name;
  offer_server(running, project, std::move(entry));
}

result<bool> is_folder_trusted(const host& owner, const std::string& project,
                               const string_map& environment) {
  const auto& store = runtime_of(owner)->io().store;
  const auto folder =
      store ? configuration::trusted_folder(*store, project, environment) : std::string{};
  if (!folder) return folder.error();
  return !folder->empty() || configuration::trusts_folder(project, environment, {});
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

}  // namespace troupe::services
