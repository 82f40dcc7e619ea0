// How the replica serves the host's requests: from the coordinator's workspace, from the member's
// own, or from both.

#include <algorithm>

#include "actors/cluster/workspace_replica/state.hpp"
#include "protocol/lifecycle/error_context.hpp"

namespace troupe::actors {
namespace {

/// Adds the items of the member's own servers to the coordinator's, which they shadow.
template <class Item, class Name>
void join_by_name(std::vector<Item>& all, const std::vector<Item>& own,
                  const std::set<std::string>& local_names, Name name_of) {
  std::erase_if(all,
                [&](const Item& item) { return local_names.contains(std::invoke(name_of, item)); });
  all.insert(all.end(), own.begin(), own.end());
  std::ranges::stable_sort(all, {}, name_of);
}

}  // namespace

workspace_replica_actor spawn_workspace_replica(caf::actor_system& system,
                                                workspace_replica_setup setup) {
  return spawn_actor<workspace_replica_state>(system, std::move(setup));
}

workspace_replica_state::workspace_replica_state(pointer actor, workspace_replica_setup setup)
    : actor_state(actor),
      context_(*actor),
      setup_(std::move(setup)),
      is_joining_(setup_.role == member_role::client) {
  send(setup_.peers, watch_peers{});
}

/// The workspace's other messages have nothing to do with the cluster.
bool workspace_replica_state::on_unhandled(const unhandled_message& message) {
  backlog_.emplace_back([this, message] { message.forward_to(local_workspace_); });
  return true;
}

void workspace_replica_state::send_request(caf::abstract_actor* receiver, any_message message,
                                           reply_handler done) {
  awaited_.emplace(++last_ticket_, std::move(done));
  context_.request(receiver, std::move(message),
                   [this, ticket = last_ticket_](const any_message& reply) {
                     if (const auto waiting = awaited_.extract(ticket)) waiting.mapped()(reply);
                   });
}

/// Calls `done` only once this member's scopes can see what the request has done.
void workspace_replica_state::send_to_coordinator(any_message message, const reply_handler& done) {
  if (!is_joined_) return done({});
  const auto catch_up = [this, done](const any_message& reply) {
    if (!is_joined_) return done(reply);
    send_request(actor_behind(publisher_), any_message{sync_routes{}},
                 [this, done, reply](const any_message& /*caught_up*/) {
                   after_flush([done, reply] { done(reply); });
                 });
  };
  send_request(actor_behind(coordinator_workspace_), std::move(message), catch_up);
}

template <class T>
auto workspace_replica_state::unwrapping(sink<T> done) -> reply_handler {
  return [this, done = std::move(done)](const any_message& reply) {
    auto* answered = reply.find<answer<T>>();
    done(answered != nullptr ? std::move(answered->outcome) : result<T>{coordinator_failure()});
  };
}

template <class T, class Message>
void workspace_replica_state::ask_local(const Message& request, const sink<T>& done) {
  static_assert(answers_with<workspace_actor, Message, T>);
  send_request(actor_behind(local_workspace_), any_message{request}, unwrapping(done));
}

template <class T, class Message>
void workspace_replica_state::ask_coordinator(const Message& request, const sink<T>& done) {
  static_assert(answers_with<workspace_actor, Message, T>);
  send_to_coordinator(any_message{request}, unwrapping(done));
}

template <class T, class Message>
void workspace_replica_state::ask_owner(const Message& request, const sink<T>& done) {
  if (local_names_.contains(request.server)) return ask_local(request, done);
  ask_coordinator(request, done);
}

/// The coordinator gets a serialised copy, so `request` is still whole for the local workspace.
void workspace_replica_state::ask_both(const any_message& request, const sink<void>& done) {
  const auto ask_here = [this, request, done](const result<void>& remote) {
    send_request(actor_behind(local_workspace_), request,
                 unwrapping<void>([done, remote](const result<void>& local) {
                   // A member need not have files of its own to load.
                   done(!remote || (!local && local.error().code == errc::usage) ? remote : local);
                 }));
  };
  send_to_coordinator(request, unwrapping<void>(ask_here));
}

void workspace_replica_state::after_flush(std::function<void()> then) {
  flushes_.emplace(++last_ticket_, std::move(then));
  send(setup_.catalog, flush{caf::actor_cast<workspace_actor>(self()), last_ticket_});
}

void workspace_replica_state::on(flushed& done) {
  if (const auto waiting = flushes_.extract(done.ticket)) waiting.mapped()();
}

error workspace_replica_state::coordinator_failure() const {
  const auto found = peers_.find("");
  if (found != peers_.end() && found->second.failure) return *found->second.failure;
  return incarnation_ != 0 ? error{errc::unreachable, link_lost_to("")} : no_coordinator_yet();
}

void workspace_replica_state::serve(const configure& request, const sink<void>& done) {
  ask_local(request, done);
}

void workspace_replica_state::serve(const await_ready& request, const sink<ready_report>& done) {
  const auto only = request.options ? request.options->server : "";
  if (local_names_.contains(only)) return ask_local(request, done);
  ask_coordinator<ready_report>(
      await_ready{request.options},
      [this, request, only, done](const result<ready_report>& remote) {
        if (!remote || !only.empty()) return done(remote);
        ask_local<ready_report>(
            request, [this, done, report = *remote](const result<ready_report>& local) mutable {
              if (!local) return done(local);
              for (const auto list :
                   {&ready_report::connected, &ready_report::pending, &ready_report::failed})
                join_by_name(report.*list, (*local).*list, local_names_, std::identity{});
              for (const auto& name : local_names_) report.reasons.erase(name);
              report.reasons.insert(local->reasons.begin(), local->reasons.end());
              done(report);
            });
      });
}

void workspace_replica_state::serve(const list_servers& request,
                                    const sink<std::vector<server_info>>& done) {
  using infos = std::vector<server_info>;
  ask_coordinator<infos>(request, [this, request, done](const result<infos>& remote) {
    if (!remote && incarnation_ == 0) return done(remote);
    auto all = remote ? *remote : infos{};
    for (const auto& [name, server] : coordinator_servers_)
      if (!remote) all.push_back(last_known(name, server));
    ask_local<infos>(request, [this, done, all](const result<infos>& local) mutable {
      if (local) join_by_name(all, *local, local_names_, &server_info::name);
      done(all);
    });
  });
}

void workspace_replica_state::serve(connect_server request, const sink<server_info>& done) {
  if (request.entry) local_names_.insert(request.server);
  request.requester = setup_.requester;
  ask_owner(request, done);
}

void workspace_replica_state::serve(stop_server request, const sink<void>& done) {
  request.requester = setup_.requester;
  ask_owner(request, done);
}

void workspace_replica_state::serve(const fetch_lists& request,
                                    const sink<std::vector<server_list>>& done) {
  using lists = std::vector<server_list>;
  if (!request.server.empty()) return ask_owner(request, done);
  ask_coordinator<lists>(request, [this, request, done](const result<lists>& remote) {
    if (!remote) return done(remote);
    ask_local<lists>(request, [this, done, all = *remote](const result<lists>& local) mutable {
      if (local) join_by_name(all, *local, local_names_, &server_list::server);
      done(local ? all : local);
    });
  });
}

/// Fills the entry in here, so that a login made on a node's machine is one that the node finds.
void workspace_replica_state::serve(const resolve_server& request,
                                    const sink<protocol::launch>& done) {
  if (local_names_.contains(request.server)) return ask_local(request, done);
  ask_coordinator<server_details>(
      describe_server{request.server}, [this, request, done](const result<server_details>& known) {
        if (!known) return done(known.error());
        const auto found = coordinator_servers_.find(request.server);
        const auto status = known->info.status;
        const bool is_barred = status == server_status::untrusted ||
                               status == server_status::disabled ||
                               status == server_status::removed || !known->config.problem.empty();
        if (is_barred)
          return done(found != coordinator_servers_.end() && found->second.published.refusal
                          ? *found->second.published.refusal
                          : error{errc::denied, "cannot be used"});
        if (known->config.node.empty())
          return done(protocol::attribute(
              {errc::usage,
               "has its variables and logins on the coordinator's machine; do this there"},
              request.server, {}));
        resolutions_[++last_ticket_] =
            [done, name = request.server](const result<protocol::launch>& launch) {
              done(launch ? launch : protocol::attribute(launch.error(), name, {}));
            };
        const auto spec = std::make_shared<server_spec>(server_spec{known->config,
                                                                    setup_.project_dir,
                                                                    setup_.environment,
                                                                    setup_.client,
                                                                    {},
                                                                    setup_.project_dir});
        send(setup_.credentials,
             resolve_launch{
                 self(), last_ticket_, spec, setup_.rules, false, {}, {}, request.with_token});
      });
}

void workspace_replica_state::on(launch_resolved& resolved) {
  if (const auto waiting = resolutions_.extract(resolved.ticket))
    waiting.mapped()(std::move(resolved.launch));
}

void workspace_replica_state::on(client_count_changed& change) {
  client_count_ += change.delta;
  send(local_workspace_, change);
  if (is_joined_) send(publisher_, change);
}

/// Clearing the tables destroys the promises of the open requests, which answers them.
void workspace_replica_state::on(shut_down& request, promise<void> response) {
  backlog_.clear();
  awaited_.clear();
  flushes_.clear();
  resolutions_.clear();
  ask_local<void>(request, [reply = std::make_shared<promise<void>>(std::move(response))](
                               const result<void>& outcome) { reply->deliver(outcome); });
}

}  // namespace troupe::actors
