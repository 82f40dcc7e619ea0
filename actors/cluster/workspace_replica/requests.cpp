// What a host asks of its workspace, when most of its servers are the coordinator's.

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
      self_(actor),
      setup_(std::move(setup)),
      is_joining_(setup_.role == member_role::client) {
  send(setup_.peers, watch_peers{});
  // Whatever else a workspace takes has nothing to do with the cluster.
  self_->set_default_handler([this](caf::scheduled_actor* /*self*/,
                                    caf::message_view& content) -> caf::result<caf::message> {
    auto& mail = *self_->current_mailbox_element();
    if (mail.mid.is_response()) return caf::delegated<caf::message>{};
    backlog_.emplace_back([this, from = mail.sender, id = mail.mid,
                           message = content.move_content_to_message()] {
      caf::actor_cast<caf::abstract_actor*>(local_workspace_)->enqueue(from, id, message, nullptr);
    });
    after_message();
    mail.mid.mark_as_answered();
    return caf::delegated<caf::message>{};
  });
}

std::uint64_t workspace_replica_state::await_reply(caf::abstract_actor& target,
                                                   caf::message request) {
  const auto id = self_->new_request_id(caf::message_priority::normal);
  target.enqueue(self_->ctrl(), id, std::move(request), nullptr);
  return id.integer_value();
}

template <class T, class Actor, class Message>
void workspace_replica_state::ask(const Actor& target, Message request, sink<T> done) {
  const auto id = await_reply(*caf::actor_cast<caf::abstract_actor*>(target),
                              caf::make_message(std::move(request)));
  awaited_[id] = [this, done = std::move(done)](const caf::message& reply) {
    done(reply.empty() ? result<T>{coordinator_failure()} : reply.get_as<answer<T>>(0).outcome);
  };
  const auto conclude = [this, id](const caf::message& reply) {
    if (const auto waiting = awaited_.extract(id)) waiting.mapped()(reply);
  };
  self_->add_multiplexed_response_handler(
      caf::make_message_id(id).response_id(),
      {[conclude](answer<T>& reply) { conclude(caf::make_message(std::move(reply))); },
       [conclude](caf::error& /*fault*/) { conclude({}); }});
}

/// Answers once this member's scopes can see what the request has done.
template <class T, class Message>
void workspace_replica_state::ask_coordinator(const Message& request, const sink<T>& done) {
  if (!is_joined_) return done(coordinator_failure());
  ask<T>(coordinator_workspace_, request, [this, done](const result<T>& outcome) {
    if (!is_joined_) return done(outcome);
    ask<void>(publisher_, sync_routes{}, [this, done, outcome](const result<void>& /*caught_up*/) {
      after_flush([done, outcome] { done(outcome); });
    });
  });
}

template <class T, class Message>
void workspace_replica_state::ask_owner(const Message& request, const sink<T>& done) {
  if (local_names_.contains(request.server)) return ask(local_workspace_, request, done);
  ask_coordinator(request, done);
}

template <class Message>
void workspace_replica_state::ask_both(const Message& request, const sink<void>& done) {
  ask_coordinator<void>(request, [this, request, done](const result<void>& remote) {
    // A member need not have files of its own to load.
    ask<void>(local_workspace_, request, [done, remote](const result<void>& local) {
      done(!remote || (!local && local.error().code == errc::usage) ? remote : local);
    });
  });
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
  ask(local_workspace_, request, done);
}

void workspace_replica_state::serve(const await_ready& request, const sink<ready_report>& done) {
  const auto only = request.options ? request.options->server : "";
  if (local_names_.contains(only)) return ask(local_workspace_, request, done);
  ask_coordinator<ready_report>(
      await_ready{request.options},
      [this, request, only, done](const result<ready_report>& remote) {
        if (!remote || !only.empty()) return done(remote);
        ask<ready_report>(
            local_workspace_, request,
            [this, done, report = *remote](const result<ready_report>& local) mutable {
              if (!local) return done(local);
              for (const auto list :
                   {&ready_report::connected, &ready_report::pending, &ready_report::failed})
                join_by_name(report.*list, (*local).*list, local_names_, std::identity{});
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
    ask<infos>(local_workspace_, request, [this, done, all](const result<infos>& local) mutable {
      if (local) join_by_name(all, *local, local_names_, &server_info::name);
      done(all);
    });
  });
}

void workspace_replica_state::serve(const connect_server& request, const sink<server_info>& done) {
  if (request.entry) local_names_.insert(request.server);
  ask_owner(request, done);
}

void workspace_replica_state::serve(const fetch_lists& request,
                                    const sink<std::vector<server_list>>& done) {
  using lists = std::vector<server_list>;
  if (!request.server.empty()) return ask_owner(request, done);
  ask_coordinator<lists>(request, [this, request, done](const result<lists>& remote) {
    if (!remote) return done(remote);
    ask<lists>(local_workspace_, request,
               [this, done, all = *remote](const result<lists>& local) mutable {
                 if (local) join_by_name(all, *local, local_names_, &server_list::server);
                 done(local ? all : local);
               });
  });
}

/// Fills the entry in here, so that a login made on a node's machine is one that the node finds.
void workspace_replica_state::serve(const resolve_server& request,
                                    const sink<protocol::launch>& done) {
  if (local_names_.contains(request.server)) return ask(local_workspace_, request, done);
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

/// Dropping a promise answers it.
void workspace_replica_state::on(shut_down& request, promise<void> response) {
  backlog_.clear();
  awaited_.clear();
  flushes_.clear();
  resolutions_.clear();
  ask<void>(local_workspace_, request,
            [reply = std::make_shared<promise<void>>(std::move(response))](
                const result<void>& outcome) { reply->deliver(outcome); });
}

}  // namespace troupe::actors
