// A member's connections to the others.
//
// The coordinator dials every node. A client dials the coordinator and every node. A node dials the
// nodes whose names sort after its own. Only one of two members ever dials, because if both did at
// once, each could close the other's connection as the redundant one.

#include <algorithm>
#include <deque>

#include "actors/caf/actor.hpp"
#include "actors/cluster/spawn.hpp"
#include "protocol/text/text.hpp"

namespace troupe::actors {
namespace {

constexpr milliseconds first_redial{100};
constexpr milliseconds longest_redial{1'000};

/// The coordinator or a node, as this member knows it.
struct known_peer {
  /// Empty if the peer is the one that dials.
  std::string address;
  std::shared_ptr<void> bridge;
  std::uint64_t attempt = 0;
  peers_actor handle;
  /// Unset until the first attempt has ended.
  std::optional<result<service_map>> services;
  /// When to dial the peer again, or to stop waiting for it to dial.
  time_point due = never;
  milliseconds pause = first_redial;

  bool is_up() const { return services && *services; }
};

/// The peers actor: dials and admits members, and answers searches for their services.
class peers_state : public actor_state<peers_actor> {
 public:
  peers_state(pointer actor, peers_setup setup) : actor_state(actor), setup_(std::move(setup)) {
    own_services_[peers_service] = caf::actor_cast<any_actor>(self());
    if (setup_.role == member_role::coordinator) name_ = "";
    if (setup_.role == member_role::client) peers_[""] = {.address = setup_.coordinator};
  }

  void on(watch_peers& /*request*/) {
    watcher_ = sender<peer_watcher>();
    if (setup_.role == member_role::client) dial("");
  }

  void on(node_addresses& nodes) {
    for (auto next = peers_.begin(); next != peers_.end();) {
      const auto& [node, peer] = *next++;
      const auto wanted = nodes.addresses.find(node);
      if (node.empty() || (wanted != nodes.addresses.end() &&
                           (peer.address.empty() || peer.address == wanted->second)))
        continue;
      send(watcher_,
           peer_changed{node, error{errc::unreachable,
                                    member_called(node) + " was taken out of the cluster"}});
      peers_.erase(std::string{node});
    }
    for (const auto& [node, address] : nodes.addresses) {
      if (node == name_ || peers_.contains(node)) continue;
      if (setup_.role == member_role::node && node < name_) {
        peers_[node].due = now() + setup_.timeout;
      } else {
        peers_[node].address = address;
        dial(node);
      }
    }
    knows_nodes_ = true;
  }

  void on(dial_ended& ended) {
    const auto found = peers_.find(ended.node);
    if (found == peers_.end() || found->second.attempt != ended.attempt) return;
    if (!ended.peer) return on_dial_failed(ended.node, ended.peer.error());
    monitor(found->second.handle = *ended.peer);
    share_revocations(*ended.peer);
    send(*ended.peer, peer_hello{setup_.role, name_.value_or(""), ended.node, own_services_});
  }

  void on(peer_refused& refusal) {
    if (const auto node = name_of(sender<caf::actor_addr>())) on_dial_failed(*node, refusal.reason);
  }

  void on(peer_hello& hello) {
    const auto caller = sender<peers_actor>();
    share_revocations(caller);
    if (const auto reason = refusal_reason(hello); !reason.empty())
      return send(caller, peer_refused{{errc::unreachable, reason}});
    if (hello.caller == member_role::coordinator && peers_.contains("") && peers_.at("").is_up())
      return send(caller, peer_refused{{errc::denied,
                                        "it has a coordinator already; use that with --join"}});
    monitor(caller);
    send(caller, services_offered{own_services_});
    if (hello.caller == member_role::client)
      return static_cast<void>(clients_.emplace(caller.address(), caller));
    if (hello.caller == member_role::coordinator && std::exchange(name_, hello.to) != hello.to) {
      // A node's name decides whom it dials, so a node with a new name drops the other nodes.
      node_addresses nobody;
      if (knows_nodes_) on(nobody);
      send(watcher_, peer_changed{hello.to, own_services_});
    }
    peers_[hello.from] = {.handle = caller};
    mark_up(hello.from, std::move(hello.services));
  }

  void on(services_offered& offer) {
    if (const auto node = name_of(sender<caf::actor_addr>()))
      mark_up(*node, std::move(offer.services));
  }

  void on(revocations_known& known) { merge_revocations(std::move(known.records), false); }

  void on(store_revocations& request, promise<void> response) {
    awaiting_merge_.push_back(std::move(response));
    merge_revocations(std::move(request.records), true);
  }

  void on(revocations_merged& merged) {
    if (merged.was_requested) {
      awaiting_merge_.front().deliver(merged.failure ? result<void>{*merged.failure}
                                                     : result<void>{});
      awaiting_merge_.pop_front();
    }
    if (merged.failure)
      log(log_level::warning, "revocations were not stored: " + merged.failure->message);
    if (merged.added.empty()) return;
    for (const auto& name : merged.added)
      log(log_level::info, "the member \"" + name + "\" was revoked");
    for (const auto& [node, peer] : peers_) share_revocations(peer.handle);
    for (const auto& [address, client] : clients_) share_revocations(client);
  }

  void on(offer_service& offer) {
    own_services_[offer.name] = std::move(offer.actor);
    for (const auto& [node, peer] : peers_) send(peer.handle, services_offered{own_services_});
    for (const auto& [address, client] : clients_) send(client, services_offered{own_services_});
  }

  void on(find_service& request, promise<std::vector<service_provider>> response) {
    searches_.emplace_back(std::move(request), std::move(response));
  }
  void on(count_clients& /*request*/, promise<std::size_t> response) {
    response.deliver(clients_.size());
  }
  void on(stop& /*request*/) { quit(); }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) {
    clients_.erase(who);
    if (const auto node = name_of(who)) mark_down(*node, link_lost_to(*node));
  }

  void after_message() {
    for (auto& [request, response] : std::exchange(searches_, {}))
      if (auto found = search(request))
        response.deliver(std::move(*found));
      else
        searches_.emplace_back(std::move(request), std::move(response));
  }

  time_point deadline() const {
    auto next = never;
    for (const auto& [node, peer] : peers_) next = std::min(next, peer.due);
    return next;
  }

  void on_deadline() {
    for (auto& [node, peer] : peers_) {
      if (peer.due > now()) continue;
      peer.address.empty() ? mark_down(node, member_called(node) + " has not called this one")
                           : dial(node);
    }
  }

 private:
  void share_revocations(const peers_actor& member) {
    auto records = setup_.revocations ? setup_.revocations->records() : "";
    if (!records.empty()) send(member, revocations_known{std::move(records)});
  }

  void merge_revocations(std::string records, bool is_requested) {
    setup_.revocations->merge(std::move(records), [me = self(), is_requested](
                                                      std::vector<std::string> added,
                                                      const result<void>& stored) {
      send_anonymously(me, revocations_merged{std::move(added),
                                              stored ? std::nullopt : std::optional{stored.error()},
                                              is_requested});
    });
  }

  void dial(const std::string& node) {
    auto& peer = peers_.at(node);
    peer.due = never;
    peer.attempt = ++last_attempt_;
    peer.bridge = setup_.bridges->dial(
        peer.address,
        [me = self(), node, attempt = peer.attempt](const result<caf::strong_actor_ptr>& reached) {
          send_anonymously(
              me, dial_ended{node, attempt,
                             reached ? result<peers_actor>{caf::actor_cast<peers_actor>(*reached)}
                                     : reached.error()});
        });
  }

  /// Why the caller has reached the wrong member; empty if it has reached the right one.
  std::string refusal_reason(const peer_hello& hello) const {
    if (setup_.role == member_role::coordinator)
      return hello.to.empty() ? "" : "it is a coordinator, not a node";
    if (hello.to.empty()) return "it is a node; join the coordinator";
    const bool is_meant =
        hello.caller == member_role::coordinator || name_.value_or(hello.to) == hello.to;
    return is_meant ? "" : "it is " + member_called(name_.value());
  }

  void mark_up(const std::string& node, service_map services) {
    auto& peer = peers_.at(node);
    const bool has_changed = !peer.is_up();
    peer.services = std::move(services);
    peer.due = never;
    peer.pause = first_redial;
    if (!has_changed) return;
    log(log_level::info, "connected to " + member_called(node));
    send(watcher_, peer_changed{node, *peer.services});
  }

  void on_dial_failed(const std::string& node, const error& reason) {
    mark_down(node,
              "cannot reach " + member_called(node) + " at " +
                  protocol::escape_line(peers_.at(node).address) + ": " + reason.message,
              reason.code);
  }

  void mark_down(const std::string& node, const std::string& cause, errc code = errc::unreachable) {
    auto& peer = peers_.at(node);
    const error failure{code, cause};
    const bool has_changed = !peer.services || peer.is_up() || peer.services->error() != failure;
    // A client needs no warning for a failed dial, since its requests fail with this cause.
    const auto level =
        peer.is_up() || setup_.role != member_role::client ? log_level::warning : log_level::info;
    peer.bridge = nullptr;
    peer.handle = nullptr;
    peer.services = failure;
    peer.due = peer.address.empty() ? never : now() + peer.pause;
    peer.pause = std::min(2 * peer.pause, longest_redial);
    if (!has_changed) return;
    log(level, cause);
    send(watcher_, peer_changed{node, failure});
  }

  std::optional<std::string> name_of(const caf::actor_addr& who) const {
    for (const auto& [node, peer] : peers_)
      if (peer.handle && peer.handle.address() == who) return node;
    return std::nullopt;
  }

  /// Returns no value while a member that matters has not been tried yet.
  std::optional<result<std::vector<service_provider>>> search(const find_service& request) const {
    std::vector<service_provider> found;
    const auto look_in = [&](const std::string& node, const service_map& services) {
      if (const auto offered = services.find(request.name);
          offered != services.end() && request.node.value_or(node) == node)
        found.push_back({node, offered->second});
    };
    const auto coordinator = peers_.find("");
    const bool expects_nodes =
        setup_.role == member_role::coordinator ||
        (coordinator != peers_.end() && coordinator->second.services.value_or(service_map{}));
    if (!knows_nodes_ && expects_nodes && request.node != "") return std::nullopt;
    if (name_) look_in(*name_, own_services_);
    for (const auto& [node, peer] : peers_) {
      if (request.node.value_or(node) != node) continue;
      if (!peer.services) return std::nullopt;
      if (peer.is_up()) look_in(node, **peer.services);
      if (!peer.is_up() && request.node) return peer.services->error();
    }
    if (request.node && found.empty()) return why_not(request);
    std::ranges::sort(found, {}, &service_provider::node);
    return found;
  }

  error why_not(const find_service& request) const {
    const auto& node = request.node.value();
    if (node == name_ || peers_.contains(node))
      return {errc::unreachable, member_called(node) + " does not offer " + request.name};
    if (!knows_nodes_)
      return peers_.contains("") ? peers_.at("").services.value().error() : no_coordinator_yet();
    std::vector<std::string> names{name_.value_or("")};
    for (const auto& [other, peer] : peers_) names.push_back(other);
    return {errc::usage, "there is no " + protocol::escape_line(member_called(node)) +
                             protocol::suggestion(node, names)};
  }

  void log(log_level level, const std::string& message) {
    send(setup_.events, publish{{log_record{level, {}, protocol::escape_line(message)}}});
  }

  peers_setup setup_;
  peer_watcher watcher_;
  /// Unset for a client, and for a node that no coordinator has called.
  std::optional<std::string> name_;
  service_map own_services_;
  bool knows_nodes_ = false;
  std::map<std::string, known_peer> peers_;
  std::map<caf::actor_addr, peers_actor> clients_;
  std::uint64_t last_attempt_ = 0;
  /// Merges end in the order in which they began.
  std::deque<promise<void>> awaiting_merge_;
  std::vector<std::pair<find_service, promise<std::vector<service_provider>>>> searches_;
};

}  // namespace

peers_actor spawn_peers(caf::actor_system& system, peers_setup setup) {
  return spawn_actor<peers_state>(system, std::move(setup));
}

}  // namespace troupe::actors
