#include <algorithm>
#include <deque>

#include "actors/cluster/spawn.hpp"
#include "actors/runtime/support/actor.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::actors {
namespace {

/// A server that runs here for the coordinator.
struct holding {
  std::string key;
  std::string name;
  std::uint64_t lease_term = 0;
  milliseconds drain_timeout{0};
  /// 0 until the present coordinator has claimed it.
  slot_id far_slot = 0;
  std::optional<server_report> last_report;
  /// Set while it winds down.
  std::optional<time_point> vacate_by;
  /// The latest that went to the coordinator. Their answers do not pass here.
  std::deque<std::uint64_t> questions;

  server_actor server() const { return last_report ? last_report->server : server_actor{}; }
};

class agent_state : public actor_state<agent_actor> {
 public:
  agent_state(pointer actor, agent_setup setup) : actor_state(actor), setup_(std::move(setup)) {}

  void on(take_charge& /*order*/) {
    lose_coordinator();
    monitor(coordinator_ = sender<dispatcher_actor>());
    holdings found{{}, draining_, leaving_};
    for (const auto& [slot, held] : held_) found.keys.push_back(held.key);
    send(coordinator_, std::move(found));
  }

  void on(acquire& wish) {
    if (!is_from_coordinator()) return;
    const auto known = by_key_.find(wish.key);
    const bool leased = wish.spec->entry.node.size() > 1;
    if (known == by_key_.end() && (leaving_ || (leased && term_ == 0)))
      return send(coordinator_, vacated{wish.slot, !leaving_});
    const auto slot = by_far_slot_[wish.slot] =
        known != by_key_.end() ? known->second : start(wish, leased);
    auto& held = held_.at(slot);
    held.far_slot = wish.slot;
    held.drain_timeout = wish.rules->cluster.drain_timeout;
    if (!held.last_report) return;
    send(setup_.supervisor, retune{slot, wish.rules});
    tell_coordinator(slot, *held.last_report);
  }

  void on(drop_unclaimed& /*order*/) {
    if (!is_from_coordinator()) return;
    drop_all([](const holding& held) { return held.far_slot == 0; });
    renew_at_ = now();
  }

  void on(release& order) {
    if (const auto slot = own_slot(order.slot)) {
      by_far_slot_.erase(std::exchange(held_.at(slot).far_slot, 0));
      drop(slot);
    }
  }

  void on(retune& change) {
    if (change.slot == 0) return send(setup_.credentials, forget_credentials{});
    if (const auto slot = own_slot(change.slot)) {
      held_.at(slot).drain_timeout = change.rules->cluster.drain_timeout;
      send(setup_.supervisor, retune{slot, change.rules});
    }
  }

  void on(errand& task) {
    if ((task.slot = own_slot(task.slot)) == 0) return;
    if (task.ticket != 0) tickets_[++last_number_] = {task.slot, task.ticket};
    task.ticket = task.ticket != 0 ? last_number_ : 0;
    send(setup_.supervisor, std::move(task));
  }

  void on(attend& change) {
    if (!is_from_coordinator()) return;
    attendance_ += change.arrivals;
    send(setup_.supervisor, change);
  }

  void on(lease_granted& grant) {
    if (!is_from_coordinator()) return;
    constexpr int renewals_per_lease = 6;
    renewal_pause_ = std::max(grant.length / renewals_per_lease, milliseconds{1});
    renew_at_ = std::min(renew_at_, now() + renewal_pause_);
    setup_.outside->lease->extend(grant.until);
    // A moment late, so that the alarm finds the term over.
    lease_ends_ = now() + (grant.until - transports::lease::now()) + milliseconds{1};
  }

  void on(vacate& order) {
    if (const auto slot = own_slot(order.slot)) wind_up(slot);
  }

  void on(drain_node& order) { draining_ = order.draining; }

  void on(leave_cluster& /*order*/, promise<void> done) {
    leaving_ = true;
    farewells_.push_back(std::move(done));
    send(coordinator_, node_leaving{});
    for (auto next = held_.begin(); next != held_.end();) wind_up((next++)->first);
  }

  void on(server_report& report) {
    const auto found = held_.find(report.slot);
    if (found == held_.end()) return;
    auto& held = found->second;
    const bool is_new = held.server() != report.server;
    if (is_new) by_server_.erase(held.server().address());
    if (is_new) held.questions.clear();
    held.last_report = report;
    if (is_new && report.server) by_server_[report.server.address()] = report.slot;
    if (is_new && report.server) monitor(report.server);
    if (is_new) announce(held, report.server);
    tell_coordinator(found->first, std::move(report));
    if (is_new && held.vacate_by) wind_up(found->first);
  }

  void on(errands_done& done) {
    for (const auto ticket : done.tickets)
      if (const auto open = tickets_.extract(ticket))
        tell_coordinator(done.slot, errands_done{0, {open.mapped().second}, done.outcome});
  }

  /// The credit goes by way of this actor, which gives it back if the coordinator is lost with it.
  void on(notices& batch) {
    const auto slot = batch.slot;
    if (!is_claimed(slot)) return send(batch.credit.lender, batch.credit);
    if (batch.credit.server) {
      loans_[++last_number_] = batch.credit;
      batch.credit.lender = caf::actor_cast<supervisor_actor>(self());
      batch.credit.loan = last_number_;
    }
    tell_coordinator(slot, std::move(batch));
  }

  void on(receipt& returned) {
    if (const auto loan = loans_.extract(returned.loan)) send(loan.mapped().lender, loan.mapped());
  }

  void on(question_asked& asked) {
    constexpr std::size_t most_remembered = 256;
    const auto slot = asked.slot;
    if (!is_claimed(slot)) return refuse(asked.asker, asked.id);
    auto& open = held_.at(slot).questions;
    if (open.size() == most_remembered) open.pop_front();
    open.push_back(asked.id);
    tell_coordinator(slot, std::move(asked));
  }

  void on(question_withdrawn& withdrawn) { tell_coordinator(withdrawn.slot, withdrawn); }

  void on(follow& /*wish*/) {
    const auto branch = sender<branch_actor>();
    monitor(followers_[branch.address()] = branch);
    servers_placed all;
    for (const auto& [slot, held] : held_) all.servers[held.name] = {held.key, held.server()};
    send(branch, std::move(all));
  }

  void on(stop& /*order*/) { quit(); }

  void on_down(const caf::actor_addr& who, const std::string& fault) {
    followers_.erase(who);
    if (who == coordinator_.address()) lose_coordinator();
    const auto ended = by_server_.extract(who);
    if (ended && fault.empty() && held_.at(ended.mapped()).vacate_by) drop(ended.mapped());
  }

  void settle() {
    if (const auto term = setup_.outside->lease->term(); std::exchange(term_, term) != term)
      drop_all(
          [term](const holding& held) { return held.lease_term != 0 && held.lease_term != term; });
    if (held_.empty())
      for (auto& done : std::exchange(farewells_, {})) done.deliver({});
  }

  time_point deadline() const {
    return std::min({renew_at_, term_ != 0 ? lease_ends_ : never, next_eviction_});
  }

  void on_time() {
    if (renew_at_ <= now()) {
      renew_at_ = now() + renewal_pause_;
      // Without a sender, it does not queue behind this actor's reports.
      post(coordinator_, lease_wanted{self(), transports::lease::now()});
    }
    if (lease_ends_ <= now()) lease_ends_ = now() + renewal_pause_;
    if (next_eviction_ > now()) return;
    drop_all([this](const holding& held) { return held.vacate_by.value_or(never) <= now(); });
    next_eviction_ = never;
    for (const auto& [slot, held] : held_)
      next_eviction_ = std::min(next_eviction_, held.vacate_by.value_or(never));
  }

 private:
  /// Commands, variables and credentials are this machine's.
  slot_id start(const acquire& wish, bool leased) {
    auto spec = *wish.spec;
    spec.entry.node.clear();
    spec.project_dir = spec.command_dir = spec.client.project_dir = setup_.project_dir;
    spec.environment = setup_.environment;
    spec.memory_key = protocol::sha256_hex(wish.key + setup_.project_dir);
    spec.lease_term = leased ? term_ : 0;
    const auto slot = by_key_[wish.key] = ++last_number_;
    held_[slot] = {wish.key, spec.entry.name, spec.lease_term};
    send(setup_.supervisor, acquire{slot, wish.key, std::make_shared<server_spec>(std::move(spec)),
                                    wish.rules, wish.inherited});
    return slot;
  }

  void wind_up(slot_id slot) {
    auto& held = held_.at(slot);
    if (!held.server()) return drop(slot);
    if (!held.vacate_by) held.vacate_by = protocol::expiry(now(), held.drain_timeout);
    next_eviction_ = std::min(next_eviction_, *held.vacate_by);
    send(held.server(), wind_down{});
  }

  void drop(slot_id slot) {
    const auto held = std::move(held_.extract(slot).mapped());
    send(setup_.supervisor, release{slot});
    if (held.far_slot != 0)
      send(coordinator_, vacated{held.far_slot, held.lease_term != 0 && term_ == 0});
    by_far_slot_.erase(held.far_slot);
    by_key_.erase(held.key);
    by_server_.erase(held.server().address());
    std::erase_if(tickets_, [slot](const auto& open) { return open.second.first == slot; });
    announce(held, {});
  }

  template <class Predicate>
  void drop_all(Predicate matches) {
    for (auto next = held_.begin(); next != held_.end();)
      if (const auto& [slot, held] = *next++; matches(held)) drop(slot);
  }

  void lose_coordinator() {
    coordinator_ = nullptr;
    renew_at_ = never;
    tickets_.clear();
    by_far_slot_.clear();
    for (auto& [slot, held] : held_) {
      held.far_slot = 0;
      for (const auto id : std::exchange(held.questions, {})) refuse(held.server(), id);
    }
    for (const auto& [number, credit] : std::exchange(loans_, {})) send(credit.lender, credit);
    send(setup_.supervisor, attend{-std::exchange(attendance_, 0)});
  }

  void refuse(const server_actor& asker, std::uint64_t question) {
    send(asker, question_answered{question, error{errc::denied, "there is nobody to ask"}});
  }

  void announce(const holding& held, const server_actor& server) {
    for (const auto& [address, branch] : followers_)
      send(branch, servers_placed{{{held.name, {held.key, server}}}});
  }

  template <class Message>
  void tell_coordinator(slot_id slot, Message message) {
    if (!is_claimed(slot)) return;
    message.slot = held_.at(slot).far_slot;
    send(coordinator_, std::move(message));
  }

  bool is_from_coordinator() const {
    return coordinator_ && sender<caf::actor_addr>() == coordinator_.address();
  }
  bool is_claimed(slot_id slot) const {
    return held_.contains(slot) && held_.at(slot).far_slot != 0;
  }

  /// 0 if there is none.
  slot_id own_slot(slot_id far_slot) const {
    const auto found = by_far_slot_.find(far_slot);
    return found != by_far_slot_.end() && is_from_coordinator() ? found->second : 0;
  }

  agent_setup setup_;
  dispatcher_actor coordinator_;
  std::int64_t attendance_ = 0;
  bool draining_ = false;
  bool leaving_ = false;
  std::vector<promise<void>> farewells_;
  std::map<caf::actor_addr, branch_actor> followers_;

  std::uint64_t term_ = 0;
  time_point lease_ends_ = never;
  time_point renew_at_ = never;
  milliseconds renewal_pause_{500};

  /// For slots, tickets and loans.
  std::uint64_t last_number_ = 0;
  std::map<slot_id, holding> held_;
  std::map<std::string, slot_id> by_key_;
  std::map<slot_id, slot_id> by_far_slot_;
  std::map<caf::actor_addr, slot_id> by_server_;
  time_point next_eviction_ = never;
  /// Each errand's slot, and the coordinator's ticket.
  std::map<std::uint64_t, std::pair<slot_id, std::uint64_t>> tickets_;
  std::map<std::uint64_t, receipt> loans_;
};

}  // namespace

agent_actor spawn_agent(caf::actor_system& system, agent_setup setup) {
  return spawn_actor<agent_state>(system, std::move(setup));
}

}  // namespace troupe::actors
