#include "actors/cluster/member.hpp"

#include <algorithm>
#include <future>

#include "actors/caf/actor.hpp"
#include "actors/caf/mailboxless_endpoint.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::actors {
namespace {

constexpr auto not_allowed = "is not among the commands that this node allows";

bool is_allowed(const std::vector<std::string>& patterns, const std::string& program,
                const std::string& whole_line) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == program || protocol::matches_pattern(pattern, whole_line);
  });
}

/// Refuses to start a program that the node's `--allow` does not cover.
class allowlist_connector final : public transports::connector {
 public:
  allowlist_connector(std::shared_ptr<connector> inner, std::vector<std::string> patterns,
                      transports::serial_executor run)
      : inner_(std::move(inner)), patterns_(std::move(patterns)), run_(std::move(run)) {}

  std::unique_ptr<transports::connection> open(const protocol::launch& target,
                                               const settings& rules,
                                               transports::connection_handlers handlers) override {
    auto line = target.command;
    for (const auto& word : target.args) line.append(1, ' ').append(word);
    if (target.transport != transport_kind::stdio || is_allowed(patterns_, target.command, line))
      return inner_->open(target, rules, std::move(handlers));
    run_([on_end = std::move(handlers.on_end), command = protocol::escape_line(target.command)] {
      on_end({.started = false,
              .cause = "could not be started: \"" + command + "\" " + not_allowed,
              .code = errc::denied});
    });
    return std::make_unique<transports::failed_connection>();
  }

  void when_drained(std::function<void()> done) override { inner_->when_drained(std::move(done)); }

 private:
  const std::shared_ptr<connector> inner_;
  const std::vector<std::string> patterns_;
  const transports::serial_executor run_;
};

}  // namespace

void cluster_member::prepare(caf::actor_system_config& system_config) const {
  add_cluster_message_types(system_config);
}

void cluster_member::add_limits(io_services& io) {
  reactor_ = io.reactor;
  if (!setup_.run)
    setup_.run = [reactor = reactor_](std::function<void()> task) {
      reactor->post(std::move(task));
    };
  if (setup_.role == member_role::node) io.lease = std::make_shared<transports::lease>();
  if (!setup_.allowed_commands) return;
  const auto& patterns = *setup_.allowed_commands;
  io.connector = std::make_shared<allowlist_connector>(io.connector, patterns, setup_.run);
  // A `!command` is run by a shell, so its first word says nothing about the rest.
  io.run_command = [inner = io.run_command, patterns](const protocol::launch& command,
                                                      std::size_t max_bytes, auto done) {
    const auto& line = command.args.back();
    if (is_allowed(patterns, line, line)) return inner(command, max_bytes, std::move(done));
    done(error{errc::denied, not_allowed});
    return io_services::activity{};
  };
}

template <class Actor>
Actor cluster_member::keep(Actor spawned, const char* service) {
  owned_actors_.push_back(caf::actor_cast<any_actor>(spawned));
  if (service != nullptr) send_anonymously(peers_, offer_service{service, owned_actors_.back()});
  return spawned;
}

workspace_actor cluster_member::open(caf::actor_system& system, workspace_setup setup,
                                     events_actor events,
                                     const std::function<void(caf::strong_actor_ptr)>& count) {
  bridges_ = std::make_shared<peer_bridge_set>(system, setup_.run, setup_.channels);
  peers_ = keep(spawn_peers(system, {setup_.role, setup_.address, bridges_, std::move(events),
                                     rules().cluster.peer_timeout, setup_.revocations}));
  auto workspace = setup_.role == member_role::coordinator ? coordinate(system, std::move(setup))
                                                           : join(system, std::move(setup));
  for (const auto& actor : owned_actors_) count(caf::actor_cast<caf::strong_actor_ptr>(actor));
  when_terminated(workspace, [all = std::exchange(owned_actors_, {})] {
    for (const auto& actor : all) send_anonymously(actor, stop{});
  });
  bridges_->offer(caf::actor_cast<caf::strong_actor_ptr>(peers_));
  return workspace;
}

workspace_actor cluster_member::coordinate(caf::actor_system& system, workspace_setup setup) {
  const auto publisher =
      keep(spawn_route_publisher(system, setup.catalog), route_publisher_service);
  const auto dispatcher =
      keep(spawn_dispatcher(system, {setup.supervisor, peers_, publisher}), dispatcher_service);
  setup.catalog = caf::actor_cast<catalog_actor>(publisher);
  setup.supervisor = caf::actor_cast<supervisor_actor>(dispatcher);
  auto workspace = spawn_workspace(system, std::move(setup));
  send_anonymously(peers_, offer_service{workspace_service, caf::actor_cast<any_actor>(workspace)});
  return workspace;
}

workspace_actor cluster_member::join(caf::actor_system& system, workspace_setup setup) {
  const auto& own = setup_.own;
  const auto environment = std::make_shared<string_map>(own.environment.value_or(string_map{}));
  if (setup_.role == member_role::node)
    worker_ = keep(spawn_node_worker(system, {setup.io, setup.supervisor, setup.credentials,
                                              own.project_dir, environment}),
                   node_worker_service);
  const auto replica = spawn_workspace_replica(
      system, {setup_.role, peers_, setup.catalog, setup.credentials, setup.client, own.project_dir,
               environment, std::make_shared<settings>(own.settings), setup_.client});
  setup.catalog = caf::actor_cast<catalog_actor>(replica);
  send_anonymously(replica, set_local_workspace{keep(spawn_workspace(system, std::move(setup)))});
  return caf::actor_cast<workspace_actor>(replica);
}

void cluster_member::close() {
  auto token = std::make_shared<std::promise<void>>();
  const auto released = token->get_future();
  bridges_->close(std::move(token));
  if (reactor_ != nullptr) released.wait();
  setup_.channels->close();
  if (setup_.revocations) setup_.revocations->close();
}

}  // namespace troupe::actors
