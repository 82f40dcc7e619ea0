#include <algorithm>
#include <random>

#include "actors/cluster/spawn.hpp"
#include "actors/caf/actor.hpp"

namespace troupe::actors {
namespace {

class herald_state : public actor_state<herald_actor> {
 public:
  herald_state(pointer actor, catalog_actor catalog)
      : actor_state(actor), catalog_(std::move(catalog)) {}

  void on(catalog_changes& changes) {
    send(catalog_, changes);
    for (auto& [name, to] : changes.routes) {
      if (to && !to->node.empty()) to->server = nullptr;
      if (to)
        all_.routes[name] = to;
      else
        all_.routes.erase(name);
    }
    if (is_configured_) return tell_all(changes);
    // A branch that came earlier would have taken the cluster for empty.
    is_configured_ = true;
    workspace_ = sender<workspace_actor>();
    for (const auto& [address, each] : followers_) bring_up_to_date(each);
  }

  void on(publish& news) {
    send(catalog_, news);
    bool matters = !news.forgotten.empty();
    for (const auto& happened : news.events) {
      if (const auto* info = std::get_if<server_info>(&happened)) statuses_[info->name] = *info;
      if (const auto* listed = std::get_if<prompts_changed>(&happened))
        prompts_[listed->server] = *listed;
      matters = matters || std::holds_alternative<server_info>(happened) ||
                std::holds_alternative<list_change>(happened);
    }
    for (const auto& name : news.forgotten) {
      statuses_.erase(name);
      prompts_.erase(name);
    }
    // A member that falls behind misses notices rather than slowing the server down.
    if (matters)
      tell_all(publish{std::move(news.events), {}, std::move(news.forgotten)});
    else if (!news.events.empty())
      tell_all(notices{0, std::move(news.events)});
  }

  void on(flush& wish) { send(catalog_, std::move(wish)); }

  void on(meet& nodes) {
    nodes_ = nodes;
    tell_all(nodes);
  }

  void on(server_keys& changes) {
    for (const auto& [name, key] : changes.keys) {
      if (key.empty())
        keys_.keys.erase(name);
      else
        keys_.keys[name] = key;
    }
    tell_all(changes);
  }

  void on(follow& /*wish*/) {
    const auto branch = sender<branch_actor>();
    monitor(branch);
    const auto& added = followers_[branch.address()] = {branch};
    if (is_configured_) bring_up_to_date(added);
  }

  void on(attend& change) {
    const auto found = followers_.find(sender<caf::actor_addr>());
    if (found == followers_.end()) return;
    found->second.attendance += change.arrivals;
    send(workspace_, change);
  }

  void on(catch_up& /*wish*/, promise<void> duty) { duty.deliver({}); }
  void on(stop& /*order*/) { quit(); }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) {
    if (const auto gone = followers_.extract(who))
      send(workspace_, attend{-gone.mapped().attendance});
  }

 private:
  struct follower {
    branch_actor branch;
    std::int64_t attendance = 0;
  };

  void bring_up_to_date(const follower& late) {
    send(late.branch, nodes_);
    send(late.branch, keys_);
    send(late.branch, catalog_follows{incarnation_});
    send(late.branch, all_);
    publish news;
    for (const auto& [name, info] : statuses_) news.events.emplace_back(info);
    for (const auto& [name, listed] : prompts_) news.events.emplace_back(listed);
    send(late.branch, std::move(news));
  }

  template <class Message>
  void tell_all(const Message& message) {
    if (!is_configured_) return;
    for (const auto& [address, each] : followers_) send(each.branch, message);
  }

  static std::uint64_t new_incarnation() {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>{1}(source);
  }

  catalog_actor catalog_;
  workspace_actor workspace_;
  const std::uint64_t incarnation_ = new_incarnation();
  bool is_configured_ = false;
  meet nodes_;
  server_keys keys_;
  catalog_changes all_;
  std::map<std::string, server_info> statuses_;
  std::map<std::string, prompts_changed> prompts_;
  std::map<caf::actor_addr, follower> followers_;
};

}  // namespace

herald_actor spawn_herald(caf::actor_system& system, catalog_actor catalog) {
  return spawn_actor<herald_state>(system, std::move(catalog));
}

}  // namespace troupe::actors
