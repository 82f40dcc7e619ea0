#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include "actors/caf/actor.hpp"
#include "actors/runtime/spawn.hpp"

namespace troupe::actors {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t early_notifications = 100;
constexpr std::size_t batch_events = 256;
/// Beyond the first size, servers are slowed down for a subscriber that keeps going. Beyond the
/// second, its oldest events are dropped.
constexpr std::size_t slowing_bytes = std::size_t{1} << 20;
constexpr std::size_t dropping_bytes = std::size_t{16} << 20;
/// A subscriber that takes longer for one batch slows nobody down.
constexpr auto stall_time = 250ms;

/// Events in order, with a bound on their size.
class event_backlog {
 public:
  bool empty() const { return events_.empty(); }
  std::size_t size() const { return events_.size(); }
  std::size_t bytes() const { return bytes_; }

  /// Returns how many older events had to go.
  std::size_t push(const event& added) {
    std::size_t dropped = 0;
    for (; bytes_ > dropping_bytes; ++dropped) pop();
    bytes_ += size_of(added);
    events_.push_back(added);
    return dropped;
  }

  event pop() {
    auto oldest = std::move(events_.front());
    events_.pop_front();
    bytes_ -= size_of(oldest);
    return oldest;
  }

 private:
  static std::size_t size_of(const event& counted) {
    std::size_t bytes = sizeof counted;
    if (const auto* note = std::get_if<notification>(&counted))
      bytes += note->method.size() + note->params.text().size();
    if (const auto* record = std::get_if<log_record>(&counted)) bytes += record->message.size();
    return bytes;
  }

  std::deque<event> events_;
  std::size_t bytes_ = 0;
};

struct subscriber {
  subscribe request;
  event_backlog waiting;
  /// When the batch that it is handling was sent.
  std::optional<time_point> busy_since;
  std::size_t dropped = 0;
  /// How many tool changes it has been sent, and how many it has handled.
  std::uint64_t changes_sent = 0;
  std::uint64_t changes_handled = 0;
};

bool is_for(const subscribe& request, const event& happened) {
  if (!request.resource) return request.topic == happened.index();
  const auto is_about_it = [&](const auto* news) {
    return news && news->uri == request.resource->uri && news->server == request.resource->server;
  };
  const auto* failed = std::get_if<subscription_failure>(&happened);
  if (is_about_it(failed)) return failed->subscriber == 0 || failed->subscriber == request.id;
  return is_about_it(std::get_if<resource_update>(&happened));
}

/// Queues events for each subscriber, and sends it the next batch when it has handled the last.
class event_publisher_state : public actor_state<events_actor> {
 public:
  using actor_state::actor_state;

  void on(publish& message) {
    for (const auto& happened : message.events) distribute(happened);
    for (const auto& server : message.forgotten) statuses_.erase(server);
    if (message.credit.server) credits_.push_back(std::move(message.credit));
  }

  void on(subscribe& request) {
    auto& added = subscribers_[request.id] = {request, {}, {}, 0, changes_, changes_};
    if (request.topic == topic_of<notification>()) added.waiting = std::exchange(early_, {});
    if (request.topic == topic_of<prompts_changed>())
      for (const auto& [server, prompts] : prompts_) added.waiting.push(prompts);
    if (request.topic == topic_of<server_info>())
      for (const auto& [server, info] : statuses_)
        if (info.status != server_status::idle) added.waiting.push(info);
  }

  void on(unsubscribe& notice) { subscribers_.erase(notice.id); }

  void on(events_handled& done) {
    const auto found = subscribers_.find(done.id);
    if (found == subscribers_.end()) return;
    auto& who = found->second;
    who.busy_since.reset();
    who.changes_handled = who.changes_sent;
    if (who.dropped > 0 && who.waiting.empty())
      distribute(log_record{log_level::warning,
                            {},
                            "a listener was too slow and missed " +
                                std::to_string(std::exchange(who.dropped, 0)) + " events"});
  }

  void on(flush& request) {
    flushes_.emplace_back(request.await_callbacks ? changes_ : 0, request);
  }

  void on(stop& /*order*/) {
    for (auto& [id, who] : subscribers_)
      while (!who.waiting.empty()) send_batch(who);
    quit();
  }

  void after_message() {
    auto handled = changes_;
    slowed_until_ = time_point::min();
    for (auto& [id, who] : subscribers_) {
      if (!who.busy_since && !who.waiting.empty()) send_batch(who);
      if (who.request.topic == topic_of<tools_changed>())
        handled = std::min(handled, who.changes_handled);
      if (who.busy_since && who.waiting.bytes() > slowing_bytes)
        slowed_until_ = std::max(slowed_until_, *who.busy_since + stall_time);
    }
    std::erase_if(flushes_, [&](const auto& open) {
      if (open.first <= handled) send(open.second.asker, flushed{open.second.ticket});
      return open.first <= handled;
    });
    if (slowed_until_ <= now())
      for (const auto& credit : std::exchange(credits_, {})) give_back(credit);
  }

  time_point deadline() const { return credits_.empty() ? never : slowed_until_; }

 private:
  void give_back(const flow_credit& credit) {
    if (credit.returned_through)
      send(credit.returned_through, credit);
    else
      send(credit.server, credit);
  }

  void distribute(const event& happened) {
    const bool coalesces = std::holds_alternative<tools_changed>(happened);
    const auto* record = std::get_if<log_record>(&happened);
    if (coalesces) ++changes_;
    bool heard = false;
    for (auto& [id, who] : subscribers_) {
      if (!is_for(who.request, happened)) continue;
      heard = true;
      if ((coalesces && !who.waiting.empty()) || (record && record->level < who.request.level))
        continue;
      who.dropped += who.waiting.push(happened);
    }
    keep_for_late_subscribers(happened, heard);
  }

  void keep_for_late_subscribers(const event& happened, bool heard) {
    if (const auto* info = std::get_if<server_info>(&happened)) statuses_[info->name] = *info;
    if (const auto* listed = std::get_if<prompts_changed>(&happened)) {
      prompts_.erase(listed->server);
      if (listed->prompts && !listed->prompts->empty()) prompts_.emplace(listed->server, *listed);
    }
    if (heard || !std::holds_alternative<notification>(happened)) return;
    early_.push(happened);
    if (early_.size() > early_notifications) early_.pop();
  }

  void send_batch(subscriber& who) {
    events_arrived batch{who.request.id};
    while (!who.waiting.empty() && batch.events.size() < batch_events)
      batch.events.push_back(who.waiting.pop());
    who.busy_since = now();
    who.changes_sent = changes_;
    send(who.request.subscriber, std::move(batch));
  }

  std::map<std::uint64_t, subscriber> subscribers_;
  event_backlog early_;
  std::map<std::string, server_info> statuses_;
  std::map<std::string, prompts_changed> prompts_;
  std::uint64_t changes_ = 0;
  /// Each with the tool changes that must have been handled first.
  std::vector<std::pair<std::uint64_t, flush>> flushes_;
  std::vector<flow_credit> credits_;
  time_point slowed_until_;
};

}  // namespace

events_actor spawn_events(caf::actor_system& system) {
  return spawn_actor<event_publisher_state>(system);
}

}  // namespace troupe::actors
