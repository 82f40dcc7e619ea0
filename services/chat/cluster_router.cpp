#include "services/chat/cluster_router.hpp"

#include <algorithm>

#include "protocol/text/text.hpp"
#include "services/cluster/services.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

constexpr auto chat_service = "chats";

using providers = result<std::vector<actors::service_provider>>;

}  // namespace

/// One that can be withdrawn before its desk is known.
class cluster_chat_router::order {
 public:
  order(actors::chat_command command, handler done)
      : command_(std::move(command)), done_(std::move(done)) {}

  void send(const result<client_ptr>& to) {
    std::unique_lock lock{mutex_};
    auto done = std::exchange(done_, nullptr);
    lock.unlock();
    if (!done) return;
    if (!to) return done(to.error());
    const auto ticket = (*to)->ask(std::move(command_), std::move(done));
    lock.lock();
    sent_ = {*to, ticket};
    const bool is_late = is_withdrawn_;
    lock.unlock();
    if (is_late) withdraw();
  }

  void withdraw() {
    std::unique_lock lock{mutex_};
    is_withdrawn_ = true;
    const auto unsent = std::exchange(done_, nullptr);
    const auto [client, ticket] = sent_;
    lock.unlock();
    if (client) client->withdraw(ticket);
  }

 private:
  actors::chat_command command_;
  std::mutex mutex_;
  handler done_;
  std::pair<client_ptr, std::uint64_t> sent_;
  bool is_withdrawn_ = false;
};

cluster_chat_router::cluster_chat_router(std::shared_ptr<runtime> member, client_ptr own)
    : member_(std::move(member)), own_(std::move(own)) {
  offer_service(*member_, chat_service, caf::actor_cast<actors::any_actor>(own_->manager()));
}

task cluster_chat_router::ask(actors::chat_command command, handler done) {
  const auto chat = command.chat;
  const auto node = node_of(command);
  if (std::holds_alternative<actors::chat_op::list>(command.what))
    return list(command, done), [] {};
  if (std::holds_alternative<actors::chat_op::login>(command.what) && !node.empty())
    return done(error{errc::usage, "a node's accounts are its own, so log in there"}), [] {};
  const auto made = std::make_shared<order>(std::move(command), std::move(done));
  if (!node.empty()) {
    connect(node, [made](const result<client_ptr>& found) { made->send(found); });
  } else if (chat.empty()) {
    made->send(own_);
  } else {
    std::unique_lock lock{mutex_};
    auto& way = routes_[chat];
    way.waiting.push_back(made);
    const bool is_first = way.waiting.size() == 1;
    const auto [client, last_node] = std::pair{way.client, way.node};
    lock.unlock();
    if (is_first)
      client && !client->is_closed() ? settle(chat, client, last_node) : locate(chat, last_node);
  }
  return [made] { made->withdraw(); };
}

void cluster_chat_router::locate(const std::string& chat, const std::string& node) {
  const auto self = shared_from_this();
  if (node.empty())
    return connect_all(
        [self, chat](std::vector<client_ptr> all) { self->search(chat, std::move(all)); });
  connect(node,
          [self, chat, node](const result<client_ptr>& found) { self->settle(chat, found, node); });
}

/// Members on one machine may share a store, so the chat's own record says where it belongs.
void cluster_chat_router::search(const std::string& chat, std::vector<client_ptr> candidates) {
  const auto asked = candidates.back();
  candidates.pop_back();
  asked->ask({chat, actors::chat_op::describe{}}, [self = shared_from_this(), chat, asked,
                                                   candidates](const actors::chat_outcome& found) {
    const auto node = found ? std::get<chat_info>(*found).options.node : "";
    if (!node.empty()) return self->locate(chat, node);
    if (found) return self->settle(chat, asked, {});
    if (found.error().code != errc::usage && !candidates.empty())
      return self->search(chat, candidates);
    auto failure = found.error();
    if (failure.code == errc::unknown_chat) failure.message += " on any member that is in reach";
    self->settle(chat, std::move(failure), {});
  });
}

/// An order leaves the queue only once it has been sent, so that a new one waits behind it.
void cluster_chat_router::settle(const std::string& chat, const result<client_ptr>& found,
                                 const std::string& node) {
  std::unique_lock lock{mutex_};
  auto& way = routes_.at(chat);
  way.client = found ? *found : nullptr;
  way.node = node;
  for (; !way.waiting.empty(); way.waiting.pop_front()) {
    const auto next = way.waiting.front();
    lock.unlock();
    next->send(found);
    lock.lock();
  }
  if (!found && node.empty()) routes_.erase(chat);
}

/// The chats of a member that cannot answer are left out.
void cluster_chat_router::list(const actors::chat_command& command, const handler& done) {
  struct merged_list {
    std::mutex mutex;
    std::size_t missing = 0;
    std::map<std::string, chat_info> chats;
    std::optional<error> own_failure;

    actors::chat_outcome outcome() const {
      if (own_failure) return *own_failure;
      std::vector<chat_info> all;
      all.reserve(chats.size());
      for (const auto& [id, info] : chats) all.push_back(info);
      std::ranges::stable_sort(all, std::greater{}, &chat_info::updated);
      return actors::chat_value{std::move(all)};
    }
  };
  connect_all([command, done](const std::vector<client_ptr>& managers) {
    const auto sum = std::make_shared<merged_list>();
    sum->missing = managers.size();
    for (const auto& manager : managers)
      manager->ask(command, [sum, done, is_own = manager == managers.back()](
                                const actors::chat_outcome& part) {
        std::unique_lock lock{sum->mutex};
        if (!part && is_own) sum->own_failure = part.error();
        if (part)
          for (const auto& info : std::get<std::vector<chat_info>>(*part))
            sum->chats.emplace(info.id, info);
        if (--sum->missing > 0) return;
        lock.unlock();
        done(sum->outcome());
      });
  });
}

void cluster_chat_router::connect(const std::string& node, const client_handler& done) {
  find_service(*member_, chat_service, node,
               [self = shared_from_this(), node, done](const providers& found) {
                 if (!found) return done(found.error());
                 done(self->client_of(
                     node, caf::actor_cast<actors::chat_manager_actor>(found->front().actor)));
               });
}

void cluster_chat_router::connect_all(const std::function<void(std::vector<client_ptr>)>& done) {
  find_service(*member_, chat_service, {},
               [self = shared_from_this(), done](const providers& found) {
                 std::vector<client_ptr> all;
                 if (found)
                   for (const auto& each : *found)
                     all.push_back(self->client_of(
                         each.node, caf::actor_cast<actors::chat_manager_actor>(each.actor)));
                 std::erase(all, self->own_);
                 all.push_back(self->own_);
                 done(std::move(all));
               });
}

cluster_chat_router::client_ptr cluster_chat_router::client_of(
    const std::string& node, const actors::chat_manager_actor& manager) {
  const std::lock_guard lock{mutex_};
  // Once closed, this member's own refuses everything.
  if (is_closed_ || manager == own_->manager()) return own_;
  auto& client = clients_[node];
  if (client && client->manager() == manager) return client;
  if (client) retired_.push_back(client);
  const auto name =
      node.empty() ? "the coordinator" : "node \"" + protocol::escape_line(node) + '"';
  return client = manager_connection::open(
             member_->system(), manager, continuations(), {},
             {errc::connection_lost, "the line to " + name + " was lost", delivery::may_have_run});
}

void cluster_chat_router::close() {
  own_->close();
  std::unique_lock lock{mutex_};
  is_closed_ = true;
  auto all = std::exchange(retired_, {});
  for (const auto& [node, client] : std::exchange(clients_, {})) all.push_back(client);
  lock.unlock();
  for (const auto& client : all) client->close();
}

}  // namespace troupe::services
