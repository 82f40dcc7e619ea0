// From a tool's name to its server, past the scope's limits and the host's approval.

#include <algorithm>

#include "actors/caf/shared_monitor.hpp"
#include "actors/runtime/scope/state.hpp"
#include "protocol/tools/names.hpp"
#include "protocol/tools/unknown.hpp"
#include "protocol/wire/call_meta.hpp"

namespace troupe::actors {

void scope_state::on(approval_given& given) {
  const auto at = calls_.find(given.ticket);
  if (at == calls_.end() || at->second.stage != phase::approving) return;
  at->second.stage = phase::stalled;
  if (given.verdict && *given.verdict) {
    at->second.approved_arguments = std::move(given.arguments);
    return advance(at);
  }
  finish(at, error{errc::denied, "the call was not approved" +
                                     (given.verdict ? "" : ": " + given.verdict.error().message)});
}

/// Takes a call that is stalled or has ended as far as the current snapshot allows.
void scope_state::advance(position at) {
  auto& open = at->second;
  if (open.stage == phase::ended) {
    const auto* to = route_to(open.server_name);
    const bool same = to != nullptr && to->slot == open.slot;
    const auto generation = same && to->offer ? to->offer->generation : 0;
    if (same && to->server == open.server && !to->stale && generation < open.end.generation)
      return wait(at);
    if (must_delay_error(at)) return;
    if (!open.has_listed) return conclude(at, same ? to : nullptr);
    open.stage = phase::stalled;
  }
  if (open.cancel_reason) return finish(at, *open.cancel_reason);
  if (!has_seen(open.message.revision)) return wait(at);
  if (open.message.request.is_tool_call()) return authorize_tool_call(at);
  // The host can approve only tools, so a server's own method must not do a tool's work unseen.
  if (const auto& request = open.message.request;
      setup_.needs_approval && request.writes && !request.method.starts_with("tasks/"))
    return finish(at, error{errc::denied, "this scope may call only tools that are approved"});
  forward(at, open.message.server, open.message.request);
}

void scope_state::authorize_tool_call(position at) {
  auto& open = at->second;
  const auto& tools = *current_->tools;
  const auto& server = open.message.server;
  const auto& name = open.message.request.tool;
  const auto* item = server.empty() ? tools.find(name) : tools.find(server, name);
  const bool sees_hidden = open.message.gateway && open.message.gateway->sees_hidden;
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
                                             open.message.request.body,
                                             protocol::call_id_in(open.message.request.meta)});
  }
  const auto& request = open.message.request;
  const auto& offered = tools.tool_of(*item);
  forward(at, tools.source_of(*item).server,
          {.method = request.method,
           .tool = offered.own_name,
           .body = setup_.needs_approval ? open.approved_arguments : request.body,
           .wants_progress = request.wants_progress,
           .writes = request.writes || !offered.read_only,
           .meta = request.meta});
}

void scope_state::forward(position at, const std::string& server, protocol::call_request request) {
  const auto* to = route_to(server);
  if (to == nullptr) return finish(at, current_->unknown_server(server));
  if (to->refusal) return finish(at, *to->refusal);
  if (!to->server || stopped_.contains(to->server.address())) return wait(at);
  auto& open = at->second;
  const bool needs_access = !request.method.empty() || !setup_.workspace;
  if (needs_access && !gain_access(open, *to, request.writes)) return wait(at);
  if (monitored_.insert(to->server).second) add_shared_monitor(to->server.address(), address_);
  open.stage = request.method.empty() ? phase::connecting : phase::forwarded;
  open.has_listed = false;
  open.server_name = server;
  open.slot = to->slot;
  open.server = to->server;
  open.node = to->node;
  request.from_other_member = to->from_coordinator;
  request.client = open.client;
  // A client of a gateway has limits that its scope does not know of.
  if (!open.message.gateway) request.caller = setup_.handle;
  request.was_challenged = open.message.request.was_challenged;
  forward_call message{at->first, std::move(request), open.message.gateway};
  if (!setup_.workspace && open.client == setup_.member.id) {
    message.main_scope = setup_.main_scope ? setup_.main_scope : self();
    message.is_from_command = setup_.member.is_command();
  }
  send(to->server, std::move(message));
}

const route* scope_state::route_to(const std::string& server) const {
  const auto found = current_->routes.find(server);
  return found != current_->routes.end() ? &found->second : nullptr;
}

/// After a server actor has failed, a call that may have run reveals all of its tools.
std::uint64_t scope_state::highest_gate(const std::string& server) const {
  const auto* to = route_to(server);
  if (to == nullptr || !to->offer || to->offer->tools.empty()) return 0;
  return std::ranges::max_element(to->offer->tools, {}, &protocol::offered_tool::gate)->gate;
}

const std::string& scope_state::likely_owner(const std::string& tool) const {
  static const std::string nobody;
  const auto affinity = [&](const auto& item) { return protocol::name_affinity(tool, item.first); };
  const auto best = std::ranges::max_element(current_->routes, {}, affinity);
  return best != current_->routes.end() && affinity(*best) > 0 ? best->first : nobody;
}

}  // namespace troupe::actors
