// Which workspace serves which session.
//
// A connection on stdio is one client. Over HTTP, so are all tokens with one name, and all callers
// of a gateway without tokens. Each client has a workspace and a `session_manager` of its own, so
// that it sees the lists of the copies that it uses. A person has one more for each set of
// capabilities that their legacy sessions relay.

#include "services/gateway/sessions/scope_session_factory.hpp"

#include <set>
#include <unordered_map>

#include "protocol/gateway/translate.hpp"
#include "services/gateway/sessions/session_manager.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::serving {
namespace {

using actors::client_kind;

/// A modern client has no session, so its workspace is kept this long between two requests.
constexpr std::chrono::seconds kept_between_requests{60};

/// Opens each session in the workspace of the client that it belongs to.
class scope_session_factory final : public session_factory {
 public:
  scope_session_factory(gateway_context& context, scope served,
                        ended_call_reporter::handler on_call, transports::thread_pool& pool)
      : context_(context),
        owner_(scope_owner_of(served)),
        audit_(context, std::move(on_call), pool),
        encoded_lists_(context.limits.memory_bytes / 16),
        host_manager_(context, std::move(served), audit_, encoded_lists_, {}),
        sweep_(context.io) {}

  ~scope_session_factory() override {
    for (auto& [id, client] : clients_) client.manager->served().close();
  }

  std::shared_ptr<mcp_session> open(client_setup client,
                                    std::weak_ptr<server_transport> transport) override {
    const auto& who = *client.who;
    const auto variant = variant_for(client);
    const bool is_host = context_.serves_host_itself && !who.has_token && variant.empty();
    session_options options{
        .asks_legacy_for_roots = !who.remote && owner_ == scope_owner::host,
        .asks_modern_for_roots =
            !who.remote && (owner_ == scope_owner::host || owner_ == scope_owner::daemon)};
    options.declares_capabilities = options.asks_modern_for_roots || !variant.empty();
    auto* chosen = &host_manager_;
    if (owner_ == scope_owner::cluster) {
      // The callers without a token are one client too, whichever replica they reach.
      options.on_behalf_of = identity_of(who).id;
      options.is_person = who.has_token;
    } else if (owner_ == scope_owner::host && !is_host && host_manager_.served().is_open()) {
      auto& own = client_for(who, variant);
      chosen = own.manager.get();
      options.on_behalf_of = own.identity.id;
      options.is_person = who.has_token;
    }
    return chosen->open(std::move(client), options, std::move(transport));
  }

  bool has_server(std::string_view server) const override {
    const auto& routes = host_manager_.directory().routes();
    return !routes || routes->contains(server);
  }

  void write_metrics(protocol::metrics_writer& out) const override {
    auto in_flight = host_manager_.calls_in_flight();
    for (const auto& [name, client] : clients_) in_flight += client.manager->calls_in_flight();
    out.gauge("calls_in_flight", "Calls that are with a server.", in_flight);
    audit_.write_metrics(out, context_.lost_audit_lines ? context_.lost_audit_lines->load() : 0);
    host_manager_.directory().write_metrics(out);
  }

  void warn(const std::string& text) override { host_manager_.runtime().warn(text); }
  session_manager* host_sessions() override { return &host_manager_; }

 private:
  /// A client that has a workspace of its own.
  struct client_workspace {
    actors::client_identity identity;
    std::unique_ptr<session_manager> manager;
    /// When its workspace ends, if it has no session by then.
    protocol::time_point ends_at = protocol::never;
  };

  static actors::client_identity identity_of(const principal& who) {
    if (!who.remote)
      return actors::client_named(client_kind::connection, transports::random_secret());
    auto identity =
        actors::client_named(who.has_token ? client_kind::person : client_kind::anybody, who.id());
    identity.login_owner = actors::login_owner_named(who.person);
    return identity;
  }

  /// Tells apart the workspaces of one person over HTTP; empty for the one that relays nothing.
  /// Each can cost a process for every server, so their number has a limit.
  std::string variant_for(const client_setup& client) const {
    constexpr std::ptrdiff_t most_for_a_person = 8;
    if (!client.who->remote || client.stateless || owner_ != scope_owner::host) return {};
    const auto relayed =
        protocol::capabilities_to_relay(client.capabilities, !client.server.empty());
    if (relayed.declared.empty()) return {};
    const auto prefix = '=' + client.who->id() + '\0' + client.server + '\0';
    std::ptrdiff_t known = 0;
    for (auto at = variants_.lower_bound(prefix); at != variants_.end() && at->starts_with(prefix);
         ++at)
      ++known;
    if (known >= most_for_a_person && !clients_.contains(prefix + relayed.key())) return {};
    return '\0' + client.server + '\0' + relayed.key();
  }

  client_workspace& client_for(const principal& who, const std::string& variant) {
    const auto number = who.remote ? 0 : host_manager_.runtime().next_number();
    const auto key = who.remote ? '=' + who.id() + variant : std::to_string(number);
    auto& client = clients_[key];
    if (client.manager) return client;
    if (!variant.empty()) variants_.insert(key);
    client.identity = identity_of(who);
    const auto name = "gateway/" + std::to_string(host_manager_.runtime().next_number());
    client.manager = std::make_unique<session_manager>(
        context_, open_client_scope(host_manager_.served(), name, client.identity), audit_,
        encoded_lists_, [this, &client] { on_empty(client); });
    return client;
  }

  void on_empty(client_workspace& client) {
    client.ends_at = std::chrono::steady_clock::now();
    // Whole seconds, because each sweep looks at every workspace.
    if (client.identity.can_return())
      client.ends_at =
          std::chrono::ceil<std::chrono::seconds>(client.ends_at + kept_between_requests);
    sweep_by(client.ends_at);
  }

  void sweep_by(protocol::time_point when) {
    if (when >= sweep_at_) return;
    sweep_at_ = when;
    sweep_.set(when, [this] { sweep(); });
  }

  void sweep() {
    sweep_at_ = protocol::never;
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(clients_, [&](const auto& known) {
      const client_workspace& client = known.second;
      if (!client.manager->is_empty()) return false;
      if (client.ends_at > now) {
        sweep_by(client.ends_at);
        return false;
      }
      client.manager->served().close();
      variants_.erase(known.first);
      return true;
    });
  }

  gateway_context& context_;
  const scope_owner owner_;
  ended_call_reporter audit_;
  protocol::list_cache encoded_lists_;
  /// Has the sessions that call as the served scope itself, and the statuses for the metrics.
  session_manager host_manager_;
  std::unordered_map<std::string, client_workspace> clients_;
  /// The keys of `clients_` that have a variant.
  std::set<std::string> variants_;
  transports::timer sweep_;
  protocol::time_point sweep_at_ = protocol::never;
};

}  // namespace

std::unique_ptr<session_factory> make_scope_session_factory(
    gateway_context& context, scope served, decltype(gateway_options::on_call) on_call,
    transports::thread_pool& pool) {
  return std::make_unique<scope_session_factory>(context, std::move(served), std::move(on_call),
                                                 pool);
}

}  // namespace troupe::serving
