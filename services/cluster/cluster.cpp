#include <troupe/cluster.hpp>

#include "actors/cluster/member.hpp"
#include "config/defaults.hpp"
#include "config/paths.hpp"
#include "protocol/cluster/address.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"
#include "services/cluster/services.hpp"
#include "services/host/make_host.hpp"
#include "services/host/runtime/runtime.hpp"
#include "transports/cluster/certificates.hpp"
#include "transports/cluster/network.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe {
namespace {

using actors::member_role;

/// A member's files may be the coordinator's own, whose servers must not run a second time.
void leave_out_servers(config& configuration, host_options& options) {
  configuration.servers.clear();
  auto load = std::move(options.load);
  if (!load && configuration.origin)
    load = [origin = *configuration.origin] { return load_config(origin); };
  if (!load) return;
  options.load = [load] {
    auto loaded = load();
    if (loaded) loaded->servers.clear();
    return loaded;
  };
}

result<host> start_member(member_role role, config configuration, const cluster_options& where,
                          host_options options) {
  if (where.tls_dir.empty())
    return error{
        errc::config,
        "a member of a cluster needs its certificates; see `troupe cluster init` and --tls-dir"};
  auto allowed_commands = protocol::as_limit(where.allowed_commands);
  if (role != member_role::node && allowed_commands)
    return error{errc::usage, "only a node can limit its commands"};
  const auto parts = protocol::split_address(where.address);
  if (role == member_role::client ? !parts || parts->port == 0
                                  : role == member_role::node && where.address.empty())
    return error{errc::usage, '"' + protocol::escape_line(where.address) +
                                  "\" is not HOST:PORT, such as 10.0.0.1:7400"};
  configuration::complete(configuration);
  if (role != member_role::coordinator) leave_out_servers(configuration, options);
  auto network = transports::open_network(
      {where.tls_dir, role == member_role::client ? "" : where.address,
       actors::wire_version(version()), configuration.settings.cluster.peer_timeout,
       configuration::state_dir(configuration.environment.value_or(string_map{})).value_or("")});
  if (!network) return network.error();
  // The same path on another machine is another project.
  const auto client =
      where.is_command
          ? actors::client_named(actors::client_kind::commands,
                                 network->origin + '\0' + configuration.project_dir)
          : actors::client_named(actors::client_kind::host, transports::random_secret());
  auto member = std::make_shared<actors::cluster_member>(actors::member_setup{
      role,
      role == member_role::client ? where.address : network->address,
      std::move(allowed_commands),
      network->channels,
      {{}, configuration.settings, configuration.project_dir, configuration.environment},
      {},
      client,
      network->revocations,
      network->name});
  return services::make_host({.cluster = std::move(member)}, std::move(configuration),
                             std::move(options));
}

actors::cluster_member* membership_of(const services::runtime& running) {
  return dynamic_cast<actors::cluster_member*>(running.cluster());
}

}  // namespace

void services::offer_service(runtime& member, std::string name, actors::any_actor actor) {
  if (const auto* membership = membership_of(member);
      membership != nullptr && membership->role() != member_role::client)
    member.send(membership->peers(), actors::offer_service{std::move(name), std::move(actor)});
}

void services::find_service(
    runtime& member, std::string name, std::optional<std::string> node,
    std::function<void(result<std::vector<actors::service_provider>>)> done) {
  const auto* membership = membership_of(member);
  if (membership == nullptr)
    return done(error{errc::usage, "this host is not a member of a cluster"});
  member.request<std::vector<actors::service_provider>>(
      membership->peers(), actors::find_service{std::move(name), std::move(node)}, std::move(done));
}

result<void> init_cluster(const std::string& dir, const std::vector<std::string>& names) {
  return transports::issue_certificates(dir, names);
}

result<host> start_coordinator(config configuration, const cluster_options& where,
                               host_options options) {
  return start_member(member_role::coordinator, std::move(configuration), where,
                      std::move(options));
}

result<host> join_cluster(config configuration, const cluster_options& where,
                          host_options options) {
  return start_member(member_role::client, std::move(configuration), where, std::move(options));
}

result<host> start_node(config configuration, const cluster_options& where, host_options options) {
  return start_member(member_role::node, std::move(configuration), where, std::move(options));
}

/// Sends the requests of the public `cluster` handle to the cluster's actors.
class cluster::impl : public std::enable_shared_from_this<impl> {
 public:
  explicit impl(std::shared_ptr<services::runtime> running)
      : runtime(std::move(running)), member(membership_of(*runtime)) {}

  /// Asks one of the coordinator's services.
  template <class T, class Actor, class Message>
  void ask_coordinator(const char* service, Message message, std::function<void(result<T>)> done) {
    services::find_service(
        *runtime, service, "",
        [self = shared_from_this(), message,
         done](const result<std::vector<actors::service_provider>>& found) {
          if (!found) return done(found.error());
          self->runtime->request<T>(
              caf::actor_cast<Actor>(found->front().actor), message,
              [done](const result<T>& outcome) {
                const bool is_lost = !outcome && outcome.error().code == errc::cancelled;
                done(is_lost ? error{errc::unreachable, actors::link_lost_to("")} : outcome);
              });
        });
  }

  pending<void> set_draining(std::string node, bool draining) {
    auto op = runtime->new_operation<void>();
    ask_coordinator<void, actors::dispatcher_actor>(
        actors::dispatcher_service, actors::drain_node{std::move(node), draining},
        [op](result<void> outcome) { op->complete(std::move(outcome)); });
    return pending<void>{std::move(op)};
  }

  /// Has each of `members` store the records, one after the other. A node that is lost meanwhile,
  /// as a revoked one is, is left out of `confirmed`.
  template <class Operation>
  void store_at(std::vector<actors::service_provider> members, const std::string& records,
                const std::vector<std::string>& confirmed, Operation op) {
    if (members.empty()) return op->complete(confirmed);
    const auto next = members.front();
    members.erase(members.begin());
    runtime->request<void>(
        caf::actor_cast<actors::peers_actor>(next.actor), actors::store_revocations{records},
        [self = shared_from_this(), members, records, confirmed, op,
         node = next.node](const result<void>& stored) {
          const bool is_lost =
              !stored && stored.error().code != errc::config && stored.error().code != errc::denied;
          if (is_lost && node.empty())
            return op->complete(error{errc::unreachable, actors::link_lost_to("")});
          if (!stored && !is_lost)
            return op->complete(error{stored.error().code, actors::member_called(node) +
                                                               " has not stored the revocation: " +
                                                               stored.error().message});
          auto all = confirmed;
          if (stored && !node.empty()) all.push_back(node);
          self->store_at(members, records, all, op);
        });
  }

  const std::shared_ptr<services::runtime> runtime;
  /// Null outside a cluster.
  actors::cluster_member* const member;
};

cluster::cluster(const host& member)
    : impl_(std::make_shared<impl>(scope::impl::of(member.main_scope()).runtime)) {}

std::string cluster::address() const {
  const auto* member = impl_->member;
  return member != nullptr && member->role() != member_role::client ? member->address() : "";
}

pending<cluster_status> cluster::status() const {
  auto op = impl_->runtime->new_operation<cluster_status>();
  impl_->ask_coordinator<std::vector<node_info>, actors::dispatcher_actor>(
      actors::dispatcher_service, actors::list_nodes{},
      [self = impl_, op](const result<std::vector<node_info>>& nodes) {
        if (!nodes) return op->complete(nodes.error());
        self->ask_coordinator<std::size_t, actors::peers_actor>(
            actors::peers_service, actors::count_clients{},
            [op, nodes](const result<std::size_t>& clients) {
              op->complete(clients ? result<cluster_status>{{*nodes, *clients}} : clients.error());
            });
      });
  return pending<cluster_status>{std::move(op)};
}

pending<void> cluster::drain(std::string node) const {
  return impl_->set_draining(std::move(node), true);
}

pending<void> cluster::resume(std::string node) const {
  return impl_->set_draining(std::move(node), false);
}

pending<std::vector<std::string>> cluster::revoke(const std::string& dir,
                                                  const std::string& name) const {
  using names = std::vector<std::string>;
  using providers = result<std::vector<actors::service_provider>>;
  auto& runtime = *impl_->runtime;
  if (impl_->member == nullptr)
    return runtime.fail<names>({errc::usage, "this host is not a member of a cluster"});
  if (name == impl_->member->certificate_name())
    return runtime.fail<names>(
        {errc::usage, "a member cannot revoke itself; use the certificates of another"});
  const auto records = transports::issue_revocation(dir, name);
  if (!records) return runtime.fail<names>(records.error());
  auto op = runtime.new_operation<names>();
  // A search of all members would not say that the coordinator is out of reach.
  services::find_service(
      runtime, actors::peers_service, "", [self = impl_, op, records](const providers& hub) {
        if (!hub) return op->complete(hub.error());
        services::find_service(
            *self->runtime, actors::peers_service, std::nullopt,
            [self, op, records](const providers& all) {
              if (!all || all->empty() || !all->front().node.empty())
                return op->complete(error{errc::unreachable, actors::link_lost_to("")});
              self->store_at(*all, *records, {}, op);
            });
      });
  return pending<names>{std::move(op)};
}

pending<void> cluster::leave() const {
  if (impl_->member == nullptr || impl_->member->role() != member_role::node)
    return impl_->runtime->fail<void>({errc::usage, "this host is not a node"});
  auto op = impl_->runtime->new_operation<void>();
  impl_->runtime->request<void>(
      impl_->member->worker(), actors::leave_cluster{},
      [self = impl_, op](const result<void>& outcome) {
        if (!outcome) return op->complete(outcome);
        // The last results may still be on their way.
        self->member->bridges().hold_until_delivered({op.get(), [op](void*) { op->complete({}); }});
      });
  return pending<void>{std::move(op)};
}

}  // namespace troupe
