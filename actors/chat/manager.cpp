#include <map>
#include <set>

#include "actors/caf/actor.hpp"
#include "actors/chat/interfaces.hpp"

namespace troupe::actors {
namespace {

using transports::transcripts;

constexpr std::size_t most_open_chats = 1'024;
constexpr std::size_t most_open_orders = 65'536;
/// Each starts an engine.
constexpr int most_listings = 4;

class chat_manager_state : public actor_state<chat_manager_actor> {
 public:
  chat_manager_state(pointer actor, std::shared_ptr<chat_services> io)
      : actor_state(actor), io_(std::move(io)) {}

  void on(chat_order& order) {
    const auto client = sender<chat_client_actor>();
    if (std::holds_alternative<chat_op::withdraw>(order.command.what))
      return withdraw(client.address(), order.ticket);
    if (closing_) return send(client, chat_reply{order.ticket, *closing_});
    if (orders_.size() >= most_open_orders)
      return send(client, chat_reply{order.ticket, too_many(most_open_orders, "requests")});
    if (!clients_.contains(client.address())) monitor(client);
    clients_[client.address()].emplace(order.ticket, ++last_ticket_);
    orders_.emplace(last_ticket_, open_order{client, order.ticket});
    order.ticket = last_ticket_;
    std::visit([&](auto& what) { serve(order, what); }, order.command.what);
  }

  void on(chat_reply& reply) {
    const auto open = orders_.extract(reply.ticket);
    if (open.empty()) return;
    const auto& order = open.mapped();
    if (const auto conversation = conversations_.find(order.chat);
        conversation != conversations_.end())
      conversation->second.tickets.erase(reply.ticket);
    if (const auto client = clients_.find(order.client.address()); client != clients_.end())
      client->second.erase(order.ticket);
    send(order.client, chat_reply{order.ticket, std::move(reply.outcome)});
  }

  /// An order may have crossed the notice, in which case the stream will give another.
  void on(conversation_idle& notice) {
    auto& conversation = conversations_.at(notice.chat);
    if (!notice.failure && !conversation.tickets.empty()) return;
    if (notice.failure) fail_all(conversation.tickets, *notice.failure);
    if (notice.failure && notice.failure->delivery == delivery::may_have_run &&
        interruptions_.size() < most_open_chats)
      interruptions_[notice.chat] = *notice.failure;
    if (!std::exchange(conversation.stopping, true)) send(conversation.actor, close_chat{});
  }

  void on(engine_demand_changed& request) { share_engines(request.chat, request.demand); }

  void on(close_chat& order) {
    closing_ = order.cause;
    for (const auto& [id, conversation] : conversations_) send(conversation.actor, order);
  }

  void on_down(const caf::actor_addr& who, const std::string& fault) {
    if (const auto client = clients_.extract(who)) {
      for (const auto& [own, ticket] : client.mapped()) abandon(ticket);
      return;
    }
    const auto found = std::ranges::find_if(
        conversations_, [&](const auto& each) { return each.second.actor.address() == who; });
    if (found == conversations_.end()) return;
    auto ended = conversations_.extract(found);
    share_engines(ended.key(), {});
    fail_all(ended.mapped().tickets,
             closing_.value_or(error{errc::server_error, "the chat has failed: " + fault,
                                     delivery::may_have_run}));
    for (auto& order : ended.mapped().held)
      if (!closing_ && orders_.contains(order.ticket)) forward(order);
  }

  void after_message() {
    if (!closing_ || !conversations_.empty()) return;
    while (!orders_.empty()) fail_all({orders_.begin()->first}, *closing_);
    quit();
  }

 private:
  struct open_order {
    chat_client_actor client;
    /// The client's own.
    std::uint64_t ticket = 0;
    /// Set once it has been forwarded.
    std::string chat;
    std::shared_ptr<void> activity;
  };

  struct open_conversation {
    conversation_actor actor;
    std::set<std::uint64_t> tickets;
    bool stopping = false;
    /// For its successor, which can open the transcript only after it.
    std::vector<chat_order> held;
  };

  static error too_many(std::size_t most, const std::string& things) {
    return {errc::limit,
            "the limit of " + std::to_string(most) + " open " + things + " is reached"};
  }

  chat_services::reply reply_to(const chat_order& order) const {
    return [me = self(), ticket = order.ticket](chat_outcome outcome) {
      send_anonymously(me, chat_reply{ticket, std::move(outcome)});
    };
  }

  void serve(chat_order& order, chat_op::start& what) {
    const auto store = [io = io_, owner = order.command.limited.owner,
                        done = reply_to(order)](chat_outcome checked) {
      if (!checked) return done(std::move(checked));
      transports::chat_record record{0, std::get<chat_info>(*checked)};
      record.owner = owner;
      record.info.id = io->new_id();
      record.info.updated = io->wall_clock();
      io->with_transcripts([record, done](transcripts& all) {
        const auto added = all.add(record);
        done(added ? chat_outcome{record.info} : added.error());
      });
    };
    io_->check_options(std::move(what.options), std::move(order.command.from), store);
  }

  void serve(chat_order& order, chat_op::describe& /*what*/) {
    io_->with_transcripts(
        [io = io_, command = order.command, done = reply_to(order)](transcripts& all) {
          done(as_outcome(all.find(command.chat, io->filter_for(command))));
        });
  }

  void serve(chat_order& order, chat_op::list& /*what*/) {
    io_->with_transcripts(
        [io = io_, command = order.command, done = reply_to(order)](transcripts& all) {
          done(as_outcome(all.list(io->filter_for(command))));
        });
  }

  void serve(chat_order& order, chat_op::models& what) {
    const auto is_listing = [](const auto& open) { return open.second.activity != nullptr; };
    if (std::ranges::count_if(orders_, is_listing) >= most_listings)
      return fail_all({order.ticket}, too_many(most_listings, "model listings"));
    orders_.at(order.ticket).activity =
        io_->list_models(std::move(what.options), std::move(order.command.from), reply_to(order));
  }

  void serve(chat_order& order, chat_op::login& what) {
    io_->login(std::move(what.options), std::move(order.command.from), reply_to(order));
  }

  void serve(chat_order& order, chat_op::drain& /*what*/) {
    is_draining_ = true;
    std::vector<chat_info> open;
    open.reserve(conversations_.size());
    for (const auto& [id, conversation] : conversations_) open.push_back({id});
    reply_to(order)(chat_value{std::move(open)});
  }

  void serve(chat_order& order, chat_op::send_prompt& /*what*/) {
    if (!is_draining_) return forward(order);
    fail_all({order.ticket}, {errc::unreachable, "Troupe is shutting down; send the prompt again"});
  }

  template <class Operation>
  void serve(chat_order& order, Operation& /*what*/) {
    forward(order);
  }

  void forward(chat_order& order) {
    const auto id = order.command.chat;
    if (!conversations_.contains(id) && conversations_.size() >= most_open_chats)
      return fail_all({order.ticket}, too_many(most_open_chats, "chats"));
    auto& conversation = conversations_[id];
    if (conversation.stopping) return conversation.held.push_back(std::move(order));
    if (!conversation.actor) {
      const auto known = interruptions_.extract(id);
      conversation.actor = spawn_conversation(system(), io_, self(), id,
                                              known ? std::optional{known.mapped()} : std::nullopt);
      monitor(conversation.actor);
    }
    orders_.at(order.ticket).chat = id;
    conversation.tickets.insert(order.ticket);
    send(conversation.actor, std::move(order));
  }

  void share_engines(const std::string& chat, protocol::engine_demand demand) {
    for (auto& decision : engines_.update(chat, demand, io_->engine_limits())) {
      const auto& conversation = conversations_.at(decision.chat).actor;
      send(conversation, engine_decision{std::move(decision)});
    }
  }

  void withdraw(const caf::actor_addr& from, std::uint64_t own_ticket) {
    if (const auto client = clients_.find(from); client != clients_.end())
      if (const auto known = client->second.extract(own_ticket)) abandon(known.mapped());
  }

  /// What has reached a stream stays open until that has answered, so that it cannot rest early.
  void abandon(std::uint64_t ticket) {
    const auto conversation = conversations_.find(orders_.at(ticket).chat);
    if (conversation == conversations_.end())
      orders_.erase(ticket);
    else
      send(conversation->second.actor, chat_order{ticket, {.what = chat_op::withdraw{}}});
  }

  void fail_all(const std::set<std::uint64_t>& tickets, const error& cause) {
    for (const auto ticket : std::set{tickets}) {
      chat_reply refusal{ticket, cause};
      on(refusal);
    }
  }

  const std::shared_ptr<chat_services> io_;
  std::map<std::string, open_conversation> conversations_;
  protocol::engine_pool engines_;
  /// Why a chat's turn was left unfinished in the store, until the chat is opened again.
  std::map<std::string, error> interruptions_;
  std::map<std::uint64_t, open_order> orders_;
  /// For each client, the desk's ticket by its own.
  std::map<caf::actor_addr, std::map<std::uint64_t, std::uint64_t>> clients_;
  std::uint64_t last_ticket_ = 0;
  bool is_draining_ = false;
  std::optional<error> closing_;
};

}  // namespace

chat_manager_actor spawn_chat_manager(caf::actor_system& system,
                                      std::shared_ptr<chat_services> io) {
  return spawn_actor<chat_manager_state>(system, std::move(io));
}

}  // namespace troupe::actors
