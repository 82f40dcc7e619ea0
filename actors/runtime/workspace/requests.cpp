// What a host asks of its workspace about servers, and the barriers.

#include "actors/runtime/workspace/readiness.hpp"
#include "actors/runtime/workspace/state.hpp"
#include "config/defaults.hpp"

namespace troupe::actors {

result<registered_server*> workspace_state::find_usable(const std::string& name) {
  auto found = registry_.find(name);
  if (!found) return found;
  if (auto refusal = (*found)->refusal()) return std::move(*refusal);
  return found;
}

void workspace_state::serve(start_servers& /*order*/, reply_to<void> reply) {
  registry_.set_starts_servers(true);
  for (auto& [name, server] : registry_.servers())
    if (server.slot != 0) start(server);
  reply->deliver({});
}

void workspace_state::serve(list_servers& /*request*/, reply_to<std::vector<server_info>> reply) {
  std::vector<server_info> servers;
  for (const auto& [name, server] : registry_.servers()) servers.push_back(present_info(server));
  after_flush([reply, servers = std::move(servers)] { reply->deliver(servers); });
}

void workspace_state::serve(describe_server& request, reply_to<server_details> reply) {
  const auto found = registry_.find(request.server);
  if (!found) return reply->deliver(found.error());
  const auto& facts = (*found)->facts;
  server_details details{present_info(**found), (*found)->entry, facts.capabilities};
  if (facts.subscriptions) details.subscriptions = *facts.subscriptions;
  if (facts.offer) details.raw_tools = facts.offer->raw;
  reply->deliver(std::move(details));
}

void workspace_state::serve(connect_server& order, reply_to<server_info> reply) {
  const auto requester = order.requester.value_or(own_requester());
  if (order.entry || order.demand != protocol::connect_reason::connection)
    registry_.apply_change(order.server);
  if (order.entry) {
    if (order.entry->problem.empty()) order.entry->problem = configuration::check(*order.entry);
    if (const auto known = registry_.find(order.server); known && (*known)->entry != *order.entry)
      forget_writes_to(order.server, requester);
    registry_.put(std::move(*order.entry));
  } else if (order.demand == protocol::connect_reason::connection && registry_.find(order.server)) {
    registry_.revive(order.server);
  }
  if (order.demand != protocol::connect_reason::connection)
    forget_writes_to(order.server, requester);
  const auto found = find_usable(order.server);
  if (!found) return after_flush([reply, found] { reply->deliver(found.error()); });
  send_command(
      **found, {.kind = server_command_kind::connect, .demand = order.demand, .client = requester},
      [this, reply](const registered_server* server, const result<std::string>& outcome) {
        if (server == nullptr) return reply->deliver(outcome.error());
        const auto answer = outcome ? result<server_info>{server->info()} : outcome.error();
        after_flush([reply, answer] { reply->deliver(answer); });
      });
}

void workspace_state::serve(stop_server& order, reply_to<void> reply) {
  registry_.apply_change(order.server);
  const auto found = registry_.find(order.server);
  if (!found) return reply->deliver(found.error());
  forget_writes_to(order.server, order.requester.value_or(own_requester()));
  if (order.removal)
    registry_.remove(order.server, order.removal->tombstone);
  else
    registry_.disconnect(order.server);
  answer_after_flush(reply, {});
}

void workspace_state::serve(fetch_lists& request, reply_to<std::vector<server_list>> reply) {
  if (request.server.empty()) {
    std::vector<registered_server*> connected;
    for (auto& [name, server] : registry_.servers())
      if (server.facts.status == server_status::connected) connected.push_back(&server);
    return gather_lists(connected, request, reply);
  }
  const auto found = find_usable(request.server);
  if (!found) return reply->deliver(found.error());
  const auto& facts = (*found)->facts;
  if (request.is_for_gateway && facts.status == server_status::idle &&
      std::ranges::all_of(request.lists,
                          [&](auto kind) { return facts.known_lists.contains(kind); })) {
    std::vector<server_list> lists;
    for (const auto kind : request.lists)
      lists.push_back({request.server, kind, facts.lists.at(static_cast<std::size_t>(kind))});
    return reply->deliver(std::move(lists));
  }
  send_command(
      **found, {0, 0, server_command_kind::connect},
      [this, request, reply](registered_server* server, const result<std::string>& outcome) {
        if (!outcome) return reply->deliver(outcome.error());
        gather_lists({server}, request, reply);
      });
}

void workspace_state::gather_lists(const std::vector<registered_server*>& servers,
                                   const fetch_lists& request,
                                   reply_to<std::vector<server_list>> reply) {
  struct collected_lists {
    std::size_t missing;
    std::vector<server_list> lists;
    std::optional<error> failure;
  };
  if (servers.empty()) return reply->deliver(std::vector<server_list>{});
  // For a gateway, one list that fails must not hide the others.
  std::vector<std::vector<list_kind>> groups;
  for (const auto kind : request.lists)
    (groups.empty() || request.is_for_gateway ? groups.emplace_back() : groups.back())
        .push_back(kind);
  if (groups.empty()) groups.emplace_back();
  const auto progress =
      std::make_shared<collected_lists>(collected_lists{servers.size() * groups.size()});
  const auto collect = [this, request, reply, progress](const std::vector<list_kind>& lists,
                                                        const registered_server* server,
                                                        const result<std::string>& outcome) {
    // Reading from all servers is best effort: one that fails gives what it had before.
    const auto failure = outcome ? std::nullopt : std::optional{outcome.error()};
    if (failure && !request.is_for_gateway && (request.refresh || !request.server.empty()))
      progress->failure = failure;
    if (server != nullptr)
      for (const auto kind : lists)
        progress->lists.push_back({server->entry.name, kind,
                                   server->facts.lists.at(static_cast<std::size_t>(kind)),
                                   request.is_for_gateway ? failure : std::nullopt});
    if (--progress->missing > 0) return;
    if (progress->failure) return reply->deliver(*progress->failure);
    std::ranges::stable_sort(progress->lists, {}, &server_list::server);
    after_flush([reply, progress] { reply->deliver(std::move(progress->lists)); });
  };
  const auto kind =
      request.refresh ? server_command_kind::refresh_lists : server_command_kind::await_lists;
  for (auto* server : servers)
    for (const auto& lists : groups)
      send_command(*server, {0, 0, kind, {}, lists}, std::bind_front(collect, lists));
}

void workspace_state::serve(read_log& request, reply_to<std::string> reply) {
  const auto found = find_usable(request.server);
  if (!found) return reply->deliver(found.error());
  send_command(
      **found, {0, 0, server_command_kind::read_log},
      [reply](registered_server*, result<std::string> log) { reply->deliver(std::move(log)); });
}

void workspace_state::serve(resolve_server& request, reply_to<protocol::launch> reply) {
  const auto found = find_usable(request.server);
  if (!found) return reply->deliver(found.error());
  resolutions_.emplace(++last_ticket_, [reply, server = **found](result<protocol::launch> launch) {
    reply->deliver(launch ? std::move(launch) : server.attribute(launch.error()));
  });
  send(setup_.credentials,
       resolve_launch{
           self(), last_ticket_, spec_of(**found), rules_, false, {}, {}, request.with_token});
}

void workspace_state::on(launch_resolved& resolved) {
  if (const auto waiting = resolutions_.extract(resolved.ticket))
    waiting.mapped()(std::move(resolved.launch));
}

/// A barrier takes its turn like other requests, but its time runs from its arrival.
void workspace_state::on(await_ready& request, promise<ready_report> response) {
  if (closed_) return;
  const auto options = request.options.value_or(ready_options{});
  const auto rules = rules_ ? *rules_ : settings{};
  const auto limit = request.options ? options.timeout.value_or(startup_timeout_of(rules))
                                     : startup_timeout_of(rules);
  barriers_.emplace(++last_ticket_,
                    barrier{options, protocol::expiry(now(), limit), request.awaits_callbacks,
                            std::make_shared<promise<ready_report>>(std::move(response))});
  backlog_.emplace_back([this, id = last_ticket_, for_start_up = !request.options, asked = now()] {
    start_barrier(id, for_start_up, asked);
  });
}

void workspace_state::start_barrier(std::uint64_t barrier_id, bool for_start_up, time_point asked) {
  const auto found = barriers_.find(barrier_id);
  if (found == barriers_.end()) return;
  auto& waiting = found->second;
  if (const auto& name = waiting.options.server; !name.empty() && !registry_.find(name)) {
    waiting.reply->deliver(registry_.find(name).error());
    barriers_.erase(found);
    return;
  }
  waiting.held = false;
  waiting.deadline =
      for_start_up ? protocol::expiry(load_began_, rules_->startup_window)
                   : protocol::expiry(asked, barrier_timeout(registry_, waiting.options, *rules_));
}

void workspace_state::check_barriers() {
  if (!load_ended_ && config_ && !is_awaited(registry_, {}, last_pending_)) load_ended_ = now();
  for (auto& [id, waiting] : barriers_) {
    const bool out_of_time = waiting.deadline <= now();
    if (!out_of_time &&
        (waiting.held || is_awaited(registry_, waiting.options, waiting.last_pending)))
      continue;
    if (out_of_time) waiting.deadline = never;
    waiting.held = true;
    after_flush([this, barrier_id = id] { finish_barrier(barrier_id); },
                waiting.awaits_callbacks && !out_of_time);
  }
}

void workspace_state::finish_barrier(std::uint64_t barrier_id) {
  const auto lifted = barriers_.extract(barrier_id);
  if (lifted.empty()) return;
  auto report = report_on(registry_, lifted.mapped().options);
  report.duration =
      std::chrono::duration_cast<milliseconds>(load_ended_.value_or(now()) - load_began_);
  // The report may name a server that connected during the last flush.
  after_flush([reply = lifted.mapped().reply, report] { reply->deliver(report); });
}

}  // namespace troupe::actors
