#include <algorithm>
#include <map>
#include <set>

#include "actors/runtime/spawn.hpp"
#include "actors/runtime/support/actor.hpp"
#include "actors/runtime/support/crowd_monitor.hpp"
#include "protocol/lifecycle/blame.hpp"
#include "protocol/text/text.hpp"
#include "protocol/tools/names.hpp"
#include "protocol/tools/unknown.hpp"

namespace troupe::actors {
namespace {

struct open_call {
  enum class phase : std::uint8_t {
    stalled,     ///< Waits for a snapshot with a route.
    approving,   ///< Waits for the host.
    connecting,  ///< The tool is unknown, so its server is asked to connect and list first.
    forwarded,
    ended,  ///< Waits for a snapshot with the tools that its outcome goes with.
  };

  call wish;
  promise<json_text> reply;
  time_point deadline;
  phase stage = phase::stalled;
  /// The tool that the host was asked about, which a catalog name need not mean for ever.
  std::pair<slot_id, std::string> asked_about;
  /// Whether the last thing that it sent was a wish for the tool list, and that was met.
  bool has_listed = false;
  /// Once it has been sent somewhere.
  std::string server_name;
  slot_id slot = 0;
  server_actor server;
  std::string node;
  /// What a server of another member has asked the host.
  std::vector<std::uint64_t> questions;
  std::optional<error> recalled;
  call_ended end;
};

class scope_state : public actor_state<scope_actor> {
 public:
  scope_state(pointer actor, scope_setup setup)
      : actor_state(actor), address_(actor->address()), setup_(std::move(setup)) {
    send(setup_.catalog, watch_catalog{self()});
  }

  ~scope_state() {
    while (!calls_.empty())
      give_up(calls_.begin(), {errc::cancelled, "cancelled: the scope was closed"});
    for (const auto& server : monitored_) leave_monitors(server.address(), address_);
  }

  void on(call& wish, promise<json_text> reply) {
    const auto bytes = wish.request.body.text().size();
    if (bytes_ + bytes > setup_.max_bytes)
      return reply.deliver(error{errc::limit, "the call is over the limit of " +
                                                  protocol::describe_bytes(setup_.max_bytes) +
                                                  " of open calls a scope (the memory budget)"});
    bytes_ += bytes;
    if (wish.relay) gateway_ = caf::actor_cast<gateway_actor>(reply.asker());
    const auto deadline = protocol::expiry(now(), wish.timeout);
    const auto added = calls_.emplace_hint(calls_.end(), ++last_ticket_,
                                           open_call{std::move(wish), std::move(reply), deadline});
    if (deadline != never) deadlines_.emplace(deadline, last_ticket_);
    advance(added);
  }

  void on(call_ended& ended) {
    const auto at = calls_.find(ended.ticket);
    if (at == calls_.end()) return;
    auto& open = at->second;
    open.has_listed = open.stage == phase::connecting && ended.outcome;
    open.stage = phase::ended;
    open.end = std::move(ended);
    advance(at);
  }

  void on(call_progress& update) {
    const auto at = calls_.find(update.ticket);
    if (at == calls_.end()) return;
    update.ticket = at->second.wish.ticket;
    send(caf::actor_cast<host_actor>(at->second.reply.asker()), std::move(update));
  }

  void on(call_log& log) {
    const auto at = calls_.find(log.ticket);
    if (log.ticket == 0 && gateway_) return send(gateway_, std::move(log));
    if (at == calls_.end()) return;
    log.ticket = at->second.wish.ticket;
    send(caf::actor_cast<gateway_actor>(at->second.reply.asker()), std::move(log));
  }

  /// The server hears of a call's end by itself, so a question that comes too late needs no answer.
  void on(call_question& asked) {
    const auto at = calls_.find(asked.ticket);
    if (at == calls_.end()) return;
    if (!at->second.wish.relay) return ask_host(at->second, std::move(asked));
    asked.ticket = at->second.wish.ticket;
    send(caf::actor_cast<gateway_actor>(at->second.reply.asker()), std::move(asked));
  }

  void on(cancel_call& order) {
    const auto caller = sender<caf::strong_actor_ptr>();
    const auto at = std::ranges::find_if(calls_, [&](const auto& item) {
      return item.second.wish.ticket == order.ticket && item.second.reply.asker() == caller;
    });
    if (at != calls_.end()) recall(at, {errc::cancelled, "cancelled"});
  }

  void on(snapshot_published& published) {
    current_ = std::move(published.current);
    if (!stopped_.empty() || !setup_.view.grants.empty()) forget_departed_servers();
    for (auto& [wish, done] : std::exchange(selections_, {})) on(wish, std::move(done));
    for (const auto ticket : std::exchange(waiting_, {}))
      if (const auto at = calls_.find(ticket); at != calls_.end()) advance(at);
  }

  void on(approval_given& given) {
    const auto at = calls_.find(given.ticket);
    if (at == calls_.end() || at->second.stage != phase::approving) return;
    at->second.stage = phase::stalled;
    if (given.verdict && *given.verdict) return advance(at);
    finish(at,
           error{errc::denied, "the call was not approved" +
                                   (given.verdict ? "" : ": " + given.verdict.error().message)});
  }

  void on(select_tools& wish, promise<void> done) {
    if (!has_seen(wish.revision)) {
      selections_.emplace_back(std::move(wish), std::move(done));
      return;
    }
    for (const auto& name : wish.names) {
      const auto* item = current_->tools->find(name);
      if (item == nullptr || !setup_.view.can_call(*current_->tools, *item))
        return done.deliver(protocol::unknown_tool({}, name, *current_->tools, setup_.view));
    }
    setup_.view.selected.insert(wish.names.begin(), wish.names.end());
    announce_view();
    done.deliver({});
  }

  void on(narrow_scope& order) {
    setup_.needs_approval = setup_.needs_approval || order.needs_approval;
    if (!order.filter || std::ranges::count(setup_.view.filters, *order.filter) > 0) return;
    setup_.view.filters.push_back(std::move(*order.filter));
    announce_view();
  }

  void on(stop& /*order*/) { quit(); }

  /// A server that was stopped has answered all that it saw, so the rest can go to its successor.
  void on_down(const caf::actor_addr& who, const std::string& fault) {
    monitored_.erase(caf::actor_cast<server_actor>(who));
    stopped_.insert(who);
    for (auto next = calls_.begin(); next != calls_.end();) {
      const auto at = next++;
      auto& open = at->second;
      if (!is_at_server(open) || open.server != who) continue;
      if (!fault.empty() && open.stage == phase::forwarded) {
        open.end = {0,
                    error{errc::connection_lost,
                          fault == link_lost ? link_lost_to(open.node)
                                             : "its actor failed: " + protocol::escape_line(fault),
                          delivery::may_have_run},
                    0, open.wish.request.is_tool_call() ? highest_gate(open.server_name) : 0};
        open.stage = phase::ended;
      } else {
        open.stage = phase::stalled;
      }
      advance(at);
    }
  }

  time_point deadline() const { return deadlines_.empty() ? never : deadlines_.begin()->first; }

  void on_time() {
    while (deadline() <= now()) {
      const auto at = calls_.find(deadlines_.extract(deadlines_.begin()).value().second);
      recall(at, {errc::timeout, "timed out after " + protocol::describe(at->second.wish.timeout)});
    }
  }

 private:
  using phase = open_call::phase;
  using position = std::map<std::uint64_t, open_call>::iterator;

  /// Whether the host has agreed to this tool; if not, it is about to be asked.
  static bool note_approval(open_call& open, const std::pair<slot_id, std::string>& tool) {
    return std::exchange(open.asked_about, tool) == tool;
  }

  static bool is_at_server(const open_call& open) {
    return open.stage == phase::connecting || open.stage == phase::forwarded;
  }

  /// Takes a call that is stalled or has ended as far as the current snapshot allows.
  void advance(position at) {
    auto& open = at->second;
    if (open.stage == phase::ended) {
      const auto* to = route_to(open.server_name);
      const bool same = to != nullptr && to->slot == open.slot;
      const auto generation = same && to->offer ? to->offer->generation : 0;
      if (same && to->server == open.server && !to->stale && generation < open.end.generation)
        return wait(at);
      if (!open.has_listed) return conclude(at, same ? to : nullptr);
      open.stage = phase::stalled;
    }
    if (open.recalled) return finish(at, *open.recalled);
    if (!has_seen(open.wish.revision)) return wait(at);
    if (open.wish.request.is_tool_call()) return route_tool_call(at);
    forward(at, open.wish.server, open.wish.request);
  }

  void route_tool_call(position at) {
    auto& open = at->second;
    const auto& tools = *current_->tools;
    const auto& server = open.wish.server;
    const auto& name = open.wish.request.tool;
    const auto* item = server.empty() ? tools.find(name) : tools.find(server, name);
    const bool sees_hidden = open.wish.relay && open.wish.relay->sees_hidden;
    if (item == nullptr || !(sees_hidden || setup_.view.is_granted(tools, *item))) {
      const auto& owner = server.empty() ? likely_owner(name) : server;
      if (!open.has_listed && !owner.empty()) return forward(at, owner, {});
      return finish(at, protocol::unknown_tool(server, name, tools, setup_.view));
    }
    if (!setup_.view.is_allowed(tools, *item))
      return finish(at, error{errc::denied, "this scope may not call " + item->name});
    if (setup_.needs_approval &&
        !note_approval(open, {tools.source_of(*item).slot, tools.tool_of(*item).own_name})) {
      open.stage = phase::approving;
      return send(setup_.host, approval_wanted{setup_.id, at->first, tools.describe(*item),
                                               open.wish.request.body});
    }
    const auto& request = open.wish.request;
    forward(at, tools.source_of(*item).server,
            {request.method, tools.tool_of(*item).own_name, request.body, request.wants_progress});
  }

  void forward(position at, const std::string& server, protocol::call_request request) {
    const auto* to = route_to(server);
    if (to == nullptr) {
      std::vector<std::string> names;
      for (const auto& [name, other] : current_->routes) names.push_back(name);
      return finish(at, protocol::unknown_server(server, names));
    }
    if (to->refusal) return finish(at, *to->refusal);
    if (!to->server || stopped_.contains(to->server.address())) return wait(at);
    if (monitored_.insert(to->server).second) join_monitors(to->server.address(), address_);
    auto& open = at->second;
    open.stage = request.method.empty() ? phase::connecting : phase::forwarded;
    open.has_listed = false;
    open.server_name = server;
    open.slot = to->slot;
    open.server = to->server;
    open.node = to->node;
    request.from_afar = to->borrowed;
    send(to->server, forward_call{at->first, std::move(request), open.wish.relay});
  }

  void ask_host(open_call& open, call_question asked) {
    if (asked.method.empty()) return send(setup_.host, question_withdrawn{open.slot, asked.id});
    open.questions.push_back(asked.id);
    send(setup_.host, question_asked{open.slot,
                                     asked.id,
                                     std::move(asked.asker),
                                     std::move(asked.method),
                                     {open.server_name, std::move(asked.params)},
                                     true});
  }

  /// Reveals what the call has earned, then answers it.
  void conclude(position at, const route* to) {
    auto& open = at->second;
    // What one client has earned is not for the others that share this scope.
    const bool earns = !open.wish.relay || !open.wish.relay->sees_hidden;
    if (to != nullptr && earns && open.end.grant > 0) {
      auto& grant = setup_.view.grants[open.slot];
      if (std::exchange(grant, std::max(grant, open.end.grant)) < open.end.grant) announce_view();
    }
    if (open.end.outcome) return finish(at, std::move(open.end.outcome));
    const auto& failure = open.end.outcome.error();
    const bool about_launch = failure.code == errc::unreachable ||
                              failure.code == errc::suspended ||
                              failure.code == errc::connection_lost || failure.code == errc::config;
    finish(at, protocol::attribute(failure, open.server_name,
                                   about_launch && to != nullptr ? to->source : ""));
  }

  /// A server knows best whether the call has run, so a call that is there ends by its answer.
  void recall(position at, error reason) {
    auto& open = at->second;
    if (is_at_server(open)) send(open.server, recall_call{at->first, reason});
    if (is_at_server(open) || open.stage == phase::ended)
      open.recalled = std::move(reason);
    else
      give_up(at, std::move(reason));
  }

  void give_up(position at, error reason) {
    auto& open = at->second;
    if (open.stage == phase::ended && !open.has_listed) return conclude(at, nullptr);
    if (open.stage == phase::approving) send(setup_.host, approval_withdrawn{setup_.id, at->first});
    if (open.stage == phase::forwarded) reason.delivery = delivery::may_have_run;
    finish(at, std::move(reason));
  }

  void finish(position at, result<json_text> outcome) {
    auto& open = at->second;
    for (const auto id : open.questions) send(setup_.host, question_withdrawn{open.slot, id});
    open.reply.deliver(std::move(outcome));
    bytes_ -= open.wish.request.body.text().size();
    deadlines_.erase({open.deadline, at->first});
    waiting_.erase(at->first);
    calls_.erase(at);
  }

  bool has_seen(std::uint64_t revision) const { return current_ && current_->revision >= revision; }

  void wait(position at) { waiting_.insert(at->first); }

  const route* route_to(const std::string& server) const {
    const auto found = current_->routes.find(server);
    return found != current_->routes.end() ? &found->second : nullptr;
  }

  /// Stands in for the grant of a server that can no longer give one.
  std::uint64_t highest_gate(const std::string& server) const {
    const auto* to = route_to(server);
    if (to == nullptr || !to->offer || to->offer->tools.empty()) return 0;
    return std::ranges::max_element(to->offer->tools, {}, &protocol::offered_tool::gate)->gate;
  }

  const std::string& likely_owner(const std::string& tool) const {
    static const std::string nobody;
    const auto affinity = [&](const auto& item) {
      return protocol::name_affinity(tool, item.first);
    };
    const auto best = std::ranges::max_element(current_->routes, {}, affinity);
    return best != current_->routes.end() && affinity(*best) > 0 ? best->first : nobody;
  }

  void forget_departed_servers() {
    std::set<caf::actor_addr> still_routed;
    std::set<slot_id> slots;
    for (const auto& [name, to] : current_->routes) {
      slots.insert(to.slot);
      if (stopped_.contains(to.server.address())) still_routed.insert(to.server.address());
    }
    stopped_ = std::move(still_routed);
    // A child can be given a grant for a slot that its first snapshot does not have yet.
    const auto newest = slots.empty() ? 0 : *slots.rbegin();
    std::erase_if(setup_.view.grants, [&](const auto& grant) {
      return grant.first < newest && !slots.contains(grant.first);
    });
  }

  void announce_view() {
    send(setup_.host, view_changed{setup_.id, setup_.view});
    send(setup_.events, publish{{tools_changed{}}});
  }

  const caf::actor_addr address_;
  scope_setup setup_;
  shared<snapshot> current_;
  /// Whoever last made a call for a client.
  gateway_actor gateway_;
  std::uint64_t last_ticket_ = 0;
  std::map<std::uint64_t, open_call> calls_;
  /// The calls that the next snapshot may advance.
  std::set<std::uint64_t> waiting_;
  std::set<std::pair<time_point, std::uint64_t>> deadlines_;
  std::size_t bytes_ = 0;
  /// These too wait for a snapshot.
  std::vector<std::pair<select_tools, promise<void>>> selections_;
  std::set<server_actor> monitored_;
  /// Servers that have ended but are still in the snapshot.
  std::set<caf::actor_addr> stopped_;
};

}  // namespace

scope_actor spawn_scope(caf::actor_system& system, scope_setup setup) {
  return spawn_actor<scope_state>(system, std::move(setup));
}

}  // namespace troupe::actors
