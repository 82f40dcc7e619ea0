#include "services/chat/cluster_router.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/cluster/member.hpp"
#include "services/cluster/services.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

using actors::chat_command;
using actors::chat_outcome;
using actors::chat_service_actor;
using actors::chat_value;

constexpr auto chat_service = "chats";

/// The state of a `chat_router_actor`.
class chat_router_state : public actors::actor_state<chat_router_actor> {
 public:
  chat_router_state(pointer actor, actors::peers_actor peers, chat_service_actor own)
      : actor_state(actor), peers_(std::move(peers)), own_{{}, std::move(own)} {}

  void on(chat_command& command, actors::promise<chat_value> reply) {
    const auto node = command.node();
    if (std::holds_alternative<actors::chat_op::login>(command.what) && !node.empty())
      return reply.deliver(error{errc::usage, "a node's accounts are its own, so log in there"});
    open_.emplace(command.id, open_command{std::move(reply)});
    if (std::holds_alternative<actors::chat_op::list>(command.what))
      return find_all([this, command](const auto& all) { list(command, all); });
    if (!node.empty())
      return find_node(node, [this, command](const auto& found) { forward(command, found); });
    if (command.chat.empty()) return forward(std::move(command), own_);
    const auto chat_id = command.chat;
    auto& way = routes_[chat_id];
    if (way.found) return forward(std::move(command), *way.found);
    way.waiting.push_back(std::move(command));
    if (way.waiting.size() == 1) locate(chat_id, way.node);
  }

  void on(actors::withdraw_command& command) {
    if (const auto found = open_.find(command.id); found != open_.end())
      send(found->second.manager, command);
    answer(command.id, error{errc::cancelled, "cancelled", delivery::may_have_run});
  }

  void on(actors::close_chat& message) {
    for (auto& [id, command] : open_) command.reply.deliver(message.cause);
    quit();
  }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) {
    monitored_.erase(who);
    for (auto& [chat_id, way] : routes_)
      if (way.found && way.found->manager.address() == who) way.found.reset();
  }

 private:
  using providers = std::vector<actors::service_provider>;

  struct member {
    /// Empty for the coordinator.
    std::string node;
    chat_service_actor manager;
  };

  struct open_command {
    actors::promise<chat_value> reply;
    /// Null until the command has been forwarded.
    chat_service_actor manager;
  };

  /// The way to one chat. While it is being looked for, commands wait, so that they keep their
  /// order.
  struct route {
    std::optional<member> found;
    /// Where the chat was last found, if that was a node.
    std::string node;
    std::vector<chat_command> waiting;
  };

  void answer(std::uint64_t id, chat_outcome outcome) {
    if (const auto found = open_.extract(id)) found.mapped().reply.deliver(std::move(outcome));
  }

  void ask(const member& target, chat_command command, std::function<void(chat_outcome)> done) {
    request<chat_value>(target.manager, std::move(command),
                        [this, target, done = std::move(done)](std::optional<chat_outcome> reply) {
                          if (reply) return done(std::move(*reply));
                          if (target.manager == own_.manager) return done(actors::chats_ended());
                          done(error{errc::connection_lost, actors::link_lost_to(target.node),
                                     delivery::may_have_run});
                        });
  }

  void forward(chat_command command, const result<member>& target) {
    const auto id = command.id;
    if (!target) return answer(id, target.error());
    // The client has withdrawn it meanwhile.
    if (!open_.contains(id)) return;
    open_.at(id).manager = target->manager;
    ask(*target, std::move(command),
        [this, id](chat_outcome outcome) { answer(id, std::move(outcome)); });
  }

  void locate(const std::string& chat_id, const std::string& node) {
    if (node.empty())
      return find_all(
          [this, chat_id](std::vector<member> all) { search(chat_id, std::move(all)); });
    find_node(node, [this, chat_id, node](const auto& found) { set_route(chat_id, found, node); });
  }

  /// Asks the candidates from last to first. Members on one machine may share a store, so it is the
  /// chat's own record that says where it belongs.
  void search(const std::string& chat_id, std::vector<member> candidates) {
    const auto asked = candidates.back();
    candidates.pop_back();
    // The waiting command has not been sent anywhere, so its id is free to be used.
    const chat_command describe{.chat = chat_id, .id = routes_.at(chat_id).waiting.front().id};
    ask(asked, describe, [this, chat_id, asked, candidates](const chat_outcome& found) {
      const auto node = found ? std::get<chat_info>(*found).options.node : "";
      if (!node.empty()) return locate(chat_id, node);
      if (found) return set_route(chat_id, asked, {});
      if (found.error().code != errc::usage && !candidates.empty())
        return search(chat_id, candidates);
      auto failure = found.error();
      if (failure.code == errc::unknown_chat) failure.message += " on any member that is in reach";
      set_route(chat_id, std::move(failure), {});
    });
  }

  void set_route(const std::string& chat_id, const result<member>& found, const std::string& node) {
    auto& way = routes_.at(chat_id);
    way.node = node;
    if (found) way.found = *found;
    if (found && monitored_.insert(found->manager.address()).second) monitor(found->manager);
    for (auto& command : std::exchange(way.waiting, {})) forward(std::move(command), found);
    if (!found && node.empty()) routes_.erase(chat_id);
  }

  /// The chats of another member that cannot answer are left out.
  void list(const chat_command& command, const std::vector<member>& members) {
    const auto merged = std::make_shared<std::map<std::string, chat_info>>();
    const auto missing = std::make_shared<std::size_t>(members.size());
    for (const auto& each : members)
      ask(each, command,
          [this, id = command.id, merged, missing,
           is_own = each.manager == own_.manager](const chat_outcome& part) {
            if (!part && is_own) answer(id, part.error());
            if (part)
              for (const auto& info : std::get<std::vector<chat_info>>(*part))
                merged->emplace(info.id, info);
            if (--*missing > 0) return;
            std::vector<chat_info> all;
            all.reserve(merged->size());
            for (auto& [chat_id, info] : *merged) all.push_back(std::move(info));
            std::ranges::stable_sort(all, std::greater{}, &chat_info::updated);
            answer(id, chat_value{std::move(all)});
          });
  }

  void find_node(const std::string& node, std::function<void(const result<member>&)> done) {
    request<providers>(peers_, actors::find_service{chat_service, node},
                       [done = std::move(done)](const std::optional<result<providers>>& found) {
                         if (!found) return done(actors::chats_ended());
                         if (!*found) return done(found->error());
                         done(member_of((*found)->front()));
                       });
  }

  /// Finds every member that is in reach, with this one last.
  void find_all(std::function<void(std::vector<member>)> done) {
    request<providers>(
        peers_, actors::find_service{chat_service},
        [this, done = std::move(done)](const std::optional<result<providers>>& found) {
          std::vector<member> all;
          if (found && *found)
            for (const auto& each : **found) all.push_back(member_of(each));
          std::erase_if(all, [this](const member& each) { return each.manager == own_.manager; });
          all.push_back(own_);
          done(std::move(all));
        });
  }

  static member member_of(const actors::service_provider& provider) {
    return {provider.node, caf::actor_cast<chat_service_actor>(provider.actor)};
  }

  const actors::peers_actor peers_;
  const member own_;
  /// By the client's `chat_command::id`, which also identifies the forwarded command.
  std::map<std::uint64_t, open_command> open_;
  std::map<std::string, route> routes_;
  std::set<caf::actor_addr> monitored_;
};

}  // namespace

chat_router_actor spawn_chat_router(runtime& member, const actors::chat_manager_actor& own) {
  offer_service(member, chat_service, caf::actor_cast<actors::any_actor>(own));
  const auto peers = dynamic_cast<actors::cluster_member&>(*member.cluster()).peers();
  return actors::spawn_actor<chat_router_state>(member.system(), peers, chat_service_actor{own});
}

}  // namespace troupe::services
