// What a host asks of its workspace, when most of its servers are the coordinator's.

#include <algorithm>

#include "actors/cluster/branch/state.hpp"
#include "protocol/lifecycle/blame.hpp"

namespace troupe::actors {
namespace {

/// Adds the items of the member's own servers to the coordinator's, which they shadow.
template <class Item, class Name>
void join_by_name(std::vector<Item>& all, const std::vector<Item>& own,
                  const std::set<std::string>& own_names, Name name_of) {
  std::erase_if(all,
                [&](const Item& item) { return own_names.contains(std::invoke(name_of, item)); });
  all.insert(all.end(), own.begin(), own.end());
  std::ranges::stable_sort(all, {}, name_of);
}

}  // namespace

branch_actor spawn_branch(caf::actor_system& system, branch_setup setup) {
  return spawn_actor<branch_state>(system, std::move(setup));
}

branch_state::branch_state(pointer actor, branch_setup setup)
    : actor_state(actor),
      self_(actor),
      setup_(std::move(setup)),
      is_joining_(setup_.part == role::client) {
  send(setup_.peers, watch_peers{});
  // Whatever else a workspace takes has nothing to do with the cluster.
  self_->set_default_handler([this](caf::scheduled_actor* /*self*/,
                                    caf::message_view& content) -> caf::result<caf::message> {
    auto& mail = *self_->current_mailbox_element();
    if (mail.mid.is_response()) return caf::delegated<caf::message>{};
    backlog_.emplace_back(
        [this, from = mail.sender, id = mail.mid, message = content.move_content_to_message()] {
          caf::actor_cast<caf::abstract_actor*>(own_)->enqueue(from, id, message, nullptr);
        });
    settle();
    mail.mid.mark_as_answered();
    return caf::delegated<caf::message>{};
  });
}

std::uint64_t branch_state::await_reply(caf::abstract_actor& target, caf::message request) {
  const auto id = self_->new_request_id(caf::message_priority::normal);
  target.enqueue(self_->ctrl(), id, std::move(request), nullptr);
  return id.integer_value();
}

template <class T, class Actor, class Message>
void branch_state::ask(const Actor& target, Message request, sink<T> done) {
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
void branch_state::ask_coordinator(const Message& request, const sink<T>& done) {
  if (!is_joined_) return done(coordinator_failure());
  ask<T>(far_workspace_, request, [this, done](const result<T>& outcome) {
    if (!is_joined_) return done(outcome);
    ask<void>(herald_, catch_up{}, [this, done, outcome](const result<void>& /*caught_up*/) {
      after_flush([done, outcome] { done(outcome); });
    });
  });
}

template <class T, class Message>
void branch_state::ask_owner(const Message& request, const sink<T>& done) {
  if (own_names_.contains(request.server)) return ask(own_, request, done);
  ask_coordinator(request, done);
}

template <class Message>
void branch_state::ask_both(const Message& request, const sink<void>& done) {
  ask_coordinator<void>(request, [this, request, done](const result<void>& far) {
    // A member need not have files of its own to load.
    ask<void>(own_, request, [done, far](const result<void>& near) {
      done(!far || (!near && near.error().code == errc::usage) ? far : near);
    });
  });
}

void branch_state::after_flush(std::function<void()> then) {
  flushes_.emplace(++last_ticket_, std::move(then));
  send(setup_.catalog, flush{caf::actor_cast<workspace_actor>(self()), last_ticket_});
}

void branch_state::on(flushed& done) {
  if (const auto waiting = flushes_.extract(done.ticket)) waiting.mapped()();
}

error branch_state::coordinator_failure() const {
  const auto found = contacts_.find("");
  if (found != contacts_.end() && found->second.failure) return *found->second.failure;
  return incarnation_ != 0 ? error{errc::unreachable, link_lost_to("")} : no_coordinator_yet();
}

void branch_state::serve(const configure& order, const sink<void>& done) {
  ask(own_, order, done);
}

void branch_state::serve(const await_ready& wish, const sink<ready_report>& done) {
  const auto only = wish.options ? wish.options->server : "";
  if (own_names_.contains(only)) return ask(own_, wish, done);
  ask_coordinator<ready_report>(
      await_ready{wish.options}, [this, wish, only, done](const result<ready_report>& far) {
        if (!far || !only.empty()) return done(far);
        ask<ready_report>(
            own_, wish, [this, done, report = *far](const result<ready_report>& near) mutable {
              if (!near) return done(near);
              for (const auto list :
                   {&ready_report::connected, &ready_report::pending, &ready_report::failed})
                join_by_name(report.*list, (*near).*list, own_names_, std::identity{});
              done(report);
            });
      });
}

void branch_state::serve(const list_servers& wish, const sink<std::vector<server_info>>& done) {
  using infos = std::vector<server_info>;
  ask_coordinator<infos>(wish, [this, wish, done](const result<infos>& far) {
    if (!far && incarnation_ == 0) return done(far);
    auto all = far ? *far : infos{};
    for (const auto& [name, server] : borrowed_)
      if (!far) all.push_back(last_known(name, server));
    ask<infos>(own_, wish, [this, done, all](const result<infos>& near) mutable {
      if (near) join_by_name(all, *near, own_names_, &server_info::name);
      done(all);
    });
  });
}

void branch_state::serve(const connect_server& order, const sink<server_info>& done) {
  if (order.entry) own_names_.insert(order.server);
  ask_owner(order, done);
}

void branch_state::serve(const fetch_lists& wish, const sink<std::vector<server_list>>& done) {
  using lists = std::vector<server_list>;
  if (!wish.server.empty()) return ask_owner(wish, done);
  ask_coordinator<lists>(wish, [this, wish, done](const result<lists>& far) {
    if (!far) return done(far);
    ask<lists>(own_, wish, [this, done, all = *far](const result<lists>& near) mutable {
      if (near) join_by_name(all, *near, own_names_, &server_list::server);
      done(near ? all : near);
    });
  });
}

/// Fills the entry in here, so that a login made on a node's machine is one that the node finds.
void branch_state::serve(const resolve_server& wish, const sink<protocol::launch>& done) {
  if (own_names_.contains(wish.server)) return ask(own_, wish, done);
  ask_coordinator<server_details>(
      describe_server{wish.server}, [this, wish, done](const result<server_details>& known) {
        if (!known) return done(known.error());
        const auto found = borrowed_.find(wish.server);
        const auto status = known->info.status;
        const bool is_barred = status == server_status::untrusted ||
                               status == server_status::disabled ||
                               status == server_status::removed || !known->config.problem.empty();
        if (is_barred)
          return done(found != borrowed_.end() && found->second.told.refusal
                          ? *found->second.told.refusal
                          : error{errc::denied, "cannot be used"});
        if (known->config.node.empty())
          return done(protocol::attribute(
              {errc::usage,
               "has its variables and logins on the coordinator's machine; do this there"},
              wish.server, {}));
        resolutions_[++last_ticket_] =
            [done, name = wish.server](const result<protocol::launch>& launch) {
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
                 self(), last_ticket_, spec, setup_.rules, false, {}, {}, wish.with_token});
      });
}

void branch_state::on(launch_resolved& resolved) {
  if (const auto waiting = resolutions_.extract(resolved.ticket))
    waiting.mapped()(std::move(resolved.launch));
}

void branch_state::on(attend& change) {
  attendance_ += change.arrivals;
  send(own_, change);
  if (is_joined_) send(herald_, change);
}

/// Dropping a promise answers it.
void branch_state::on(shut_down& order, promise<void> duty) {
  backlog_.clear();
  awaited_.clear();
  flushes_.clear();
  resolutions_.clear();
  ask<void>(own_, order,
            [reply = std::make_shared<promise<void>>(std::move(duty))](
                const result<void>& outcome) { reply->deliver(outcome); });
}

}  // namespace troupe::actors
