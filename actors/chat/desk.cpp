#include <map>
#include <set>

#include "actors/chat/interfaces.hpp"
#include "actors/caf/actor.hpp"

namespace troupe::actors {
namespace {

using transports::transcripts;

constexpr std::size_t most_open_chats = 1'024;
constexpr std::size_t most_open_orders = 65'536;
/// Each starts an engine.
constexpr int most_listings = 4;

template <class T>
chat_outcome as_outcome(result<T> found) {
  return found ? chat_outcome{chat_value{std::move(*found)}} : found.error();
}

class desk_state : public actor_state<chat_desk_actor> {
 public:
  desk_state(pointer actor, std::shared_ptr<chat_services> outside)
      : actor_state(actor), outside_(std::move(outside)) {}

  void on(chat_order& order) {
    const auto client = sender<chat_client_actor>();
    if (std::holds_alternative<wish::withdraw>(order.wish.what))
      return withdraw(client.address(), order.ticket);
    if (closing_) return send(client, chat_reply{order.ticket, *closing_});
    if (orders_.size() >= most_open_orders)
      return send(client, chat_reply{order.ticket, too_many(most_open_orders, "requests")});
    if (!clients_.contains(client.address())) monitor(client);
    clients_[client.address()].emplace(order.ticket, ++last_ticket_);
    orders_.emplace(last_ticket_, open_order{client, order.ticket});
    order.ticket = last_ticket_;
    std::visit([&](auto& what) { serve(order, what); }, order.wish.what);
  }

  void on(chat_reply& reply) {
    const auto open = orders_.extract(reply.ticket);
    if (open.empty()) return;
    const auto& order = open.mapped();
    if (const auto stream = streams_.find(order.chat); stream != streams_.end())
      stream->second.tickets.erase(reply.ticket);
    if (const auto client = clients_.find(order.client.address()); client != clients_.end())
      client->second.erase(order.ticket);
    send(order.client, chat_reply{order.ticket, std::move(reply.outcome)});
  }

  /// An order may have crossed the notice, in which case the stream will give another.
  void on(stream_resting& notice) {
    auto& stream = streams_.at(notice.chat);
    if (!notice.failure && !stream.tickets.empty()) return;
    if (notice.failure) fail_all(stream.tickets, *notice.failure);
    if (notice.failure && notice.failure->delivery == delivery::may_have_run &&
        interruptions_.size() < most_open_chats)
      interruptions_[notice.chat] = *notice.failure;
    if (!std::exchange(stream.stopping, true)) send(stream.actor, close_chat{});
  }

  void on(engine_request& request) { share_engines(request.chat, request.demand); }

  void on(close_chat& order) {
    closing_ = order.cause;
    for (const auto& [id, stream] : streams_) send(stream.actor, order);
  }

  void on_down(const caf::actor_addr& who, const std::string& fault) {
    if (const auto client = clients_.extract(who)) {
      for (const auto& [own, ticket] : client.mapped()) abandon(ticket);
      return;
    }
    const auto found = std::ranges::find_if(
        streams_, [&](const auto& each) { return each.second.actor.address() == who; });
    if (found == streams_.end()) return;
    auto ended = streams_.extract(found);
    share_engines(ended.key(), {});
    fail_all(ended.mapped().tickets,
             closing_.value_or(error{errc::server_error, "the chat has failed: " + fault,
                                     delivery::may_have_run}));
    for (auto& order : ended.mapped().held)
      if (!closing_ && orders_.contains(order.ticket)) forward(order);
  }

  void settle() {
    if (!closing_ || !streams_.empty()) return;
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

  struct open_stream {
    chat_stream_actor actor;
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
      post(me, chat_reply{ticket, std::move(outcome)});
    };
  }

  void serve(chat_order& order, wish::start& what) {
    const auto store = [outside = outside_, owner = order.wish.limited.owner,
                        done = reply_to(order)](chat_outcome drafted) {
      if (!drafted) return done(std::move(drafted));
      transports::chat_record record{0, std::get<chat_info>(*drafted)};
      record.owner = owner;
      record.info.id = outside->new_id();
      record.info.updated = outside->wall_clock();
      outside->with_transcripts([record, done](transcripts& all) {
        const auto added = all.add(record);
        done(added ? chat_outcome{record.info} : added.error());
      });
    };
    outside_->draft(std::move(what.options), std::move(order.wish.from), store);
  }

  void serve(chat_order& order, wish::describe& /*what*/) {
    outside_->with_transcripts(
        [outside = outside_, wish = order.wish, done = reply_to(order)](transcripts& all) {
          done(as_outcome(all.find(wish.chat, outside->confinement_of(wish))));
        });
  }

  void serve(chat_order& order, wish::list& /*what*/) {
    outside_->with_transcripts(
        [outside = outside_, wish = order.wish, done = reply_to(order)](transcripts& all) {
          done(as_outcome(all.list(outside->confinement_of(wish))));
        });
  }

  void serve(chat_order& order, wish::models& what) {
    const auto is_listing = [](const auto& open) { return open.second.activity != nullptr; };
    if (std::ranges::count_if(orders_, is_listing) >= most_listings)
      return fail_all({order.ticket}, too_many(most_listings, "model listings"));
    orders_.at(order.ticket).activity =
        outside_->list_models(std::move(what.options), std::move(order.wish.from), reply_to(order));
  }

  void serve(chat_order& order, wish::login& what) {
    outside_->login(std::move(what.options), std::move(order.wish.from), reply_to(order));
  }

  void serve(chat_order& order, wish::drain& /*what*/) {
    is_draining_ = true;
    std::vector<chat_info> open;
    open.reserve(streams_.size());
    for (const auto& [id, stream] : streams_) open.push_back({id});
    reply_to(order)(chat_value{std::move(open)});
  }

  void serve(chat_order& order, wish::send& /*what*/) {
    if (!is_draining_) return forward(order);
    fail_all({order.ticket}, {errc::unreachable, "Troupe is shutting down; send the prompt again"});
  }

  template <class Wish>
  void serve(chat_order& order, Wish& /*what*/) {
    forward(order);
  }

  void forward(chat_order& order) {
    const auto id = order.wish.chat;
    if (!streams_.contains(id) && streams_.size() >= most_open_chats)
      return fail_all({order.ticket}, too_many(most_open_chats, "chats"));
    auto& stream = streams_[id];
    if (stream.stopping) return stream.held.push_back(std::move(order));
    if (!stream.actor) {
      const auto known = interruptions_.extract(id);
      stream.actor = spawn_chat_stream(system(), outside_, self(), id,
                                       known ? std::optional{known.mapped()} : std::nullopt);
      monitor(stream.actor);
    }
    orders_.at(order.ticket).chat = id;
    stream.tickets.insert(order.ticket);
    send(stream.actor, std::move(order));
  }

  void share_engines(const std::string& chat, protocol::engine_demand demand) {
    for (auto& decision : engines_.update(chat, demand, outside_->engine_limits())) {
      const auto& stream = streams_.at(decision.chat).actor;
      send(stream, engine_verdict{std::move(decision)});
    }
  }

  void withdraw(const caf::actor_addr& from, std::uint64_t own_ticket) {
    if (const auto client = clients_.find(from); client != clients_.end())
      if (const auto known = client->second.extract(own_ticket)) abandon(known.mapped());
  }

  /// What has reached a stream stays open until that has answered, so that it cannot rest early.
  void abandon(std::uint64_t ticket) {
    const auto stream = streams_.find(orders_.at(ticket).chat);
    if (stream == streams_.end())
      orders_.erase(ticket);
    else
      send(stream->second.actor, chat_order{ticket, {.what = wish::withdraw{}}});
  }

  void fail_all(const std::set<std::uint64_t>& tickets, const error& cause) {
    for (const auto ticket : std::set{tickets}) {
      chat_reply refusal{ticket, cause};
      on(refusal);
    }
  }

  const std::shared_ptr<chat_services> outside_;
  std::map<std::string, open_stream> streams_;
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

chat_desk_actor spawn_chat_desk(caf::actor_system& system, std::shared_ptr<chat_services> outside) {
  return spawn_actor<desk_state>(system, std::move(outside));
}

}  // namespace troupe::actors
