#include <limits>
#include <map>
#include <set>

#include "actors/chat/request_table.hpp"
#include "protocol/chat/records.hpp"

namespace troupe::actors {
namespace {

using transports::transcripts;

constexpr std::size_t most_open_chats = 1'024;
constexpr std::size_t most_open_requests = 65'536;
/// Each listing of models starts an engine.
constexpr int most_listings = 4;

/// The state of the chat manager actor. It answers what needs no open chat, and delegates the rest
/// to the chat's conversation actor, which it starts on demand and closes when that is idle.
class chat_manager_state : public actor_state<chat_manager_actor> {
 public:
  chat_manager_state(pointer actor, std::shared_ptr<chat_io> io)
      : actor_state(actor), io_(std::move(io)) {}

  void on(chat_command& command, promise<chat_value> reply) {
    if (closing_) return reply.deliver(*closing_);
    const auto delegated = static_cast<std::size_t>(delegated_counter_.use_count() - 1);
    if (requests_.open.size() + delegated >= most_open_requests)
      return reply.deliver(too_many(most_open_requests, "requests"));
    const request_key key{caf::actor_cast<caf::actor_addr>(reply.requester()), command.id};
    if (clients_.insert(key.first).second) monitor(reply.requester());
    requests_.open.emplace(key, chat_request_table::entry{std::move(reply)});
    std::visit([&](auto& what) { serve(key, command, what); }, command.what);
  }

  void on(withdraw_command& command) {
    const request_key key{sender<caf::actor_addr>(), command.id};
    requests_.withdraw({key, key});
    if (const auto found = conversations_.find(command.chat); found != conversations_.end())
      send(found->second.actor, requests_withdrawn{key, key});
  }

  static void on(io_done& done) { done.then(); }

  void on(conversation_idle& notice) {
    auto& conversation = conversations_.at(notice.chat);
    // A request has crossed the notice, so the conversation will send another notice later.
    if (!notice.failure && notice.requests_received != conversation.requests_sent) return;
    if (notice.failure && notice.failure->delivery == delivery::may_have_run &&
        interruptions_.size() < most_open_chats)
      interruptions_[notice.chat] = *notice.failure;
    if (!std::exchange(conversation.is_closing, true)) send(conversation.actor, close_chat{});
    if (notice.failure) note_change();
  }

  void on(chat_changed& /*notice*/) { note_change(); }

  void on(engine_demand_changed& change) { share_engines(change.chat, change.demand); }

  void on(close_chat& message) {
    closing_ = message.cause;
    for (const auto& [id, conversation] : conversations_) send(conversation.actor, message);
  }

  void on_down(const caf::actor_addr& who, const std::string& /*fault*/) {
    if (clients_.erase(who) > 0) {
      const requests_withdrawn all{{who, 0}, {who, std::numeric_limits<std::uint64_t>::max()}};
      requests_.withdraw(all);
      for (const auto& [id, conversation] : conversations_) send(conversation.actor, all);
      return;
    }
    const auto found = std::ranges::find_if(
        conversations_, [&](const auto& each) { return each.second.actor.address() == who; });
    if (found == conversations_.end()) return;
    share_engines(conversations_.extract(found).key(), {});
    if (!closing_) requests_.retry_deferred();
  }

  void after_message() {
    if (!closing_ || !conversations_.empty()) return;
    requests_.answer_all(*closing_);
    quit();
  }

 private:
  struct open_conversation {
    conversation_actor actor;
    std::uint64_t requests_sent = 0;
    bool is_closing = false;
  };

  static error too_many(std::size_t most, const std::string& things) {
    return {errc::limit,
            "the limit of " + std::to_string(most) + " open " + things + " is reached"};
  }

  void note_change() {
    ++revision_;
    if (!closing_) requests_.retry_deferred();
  }

  void serve(const request_key& key, chat_command& /*command*/, chat_op::await_change& what) {
    answer_after_change(key, what.after);
  }

  void answer_after_change(const request_key& key, std::uint64_t after) {
    if (after != revision_) return requests_.answer(key, chat_value{revision_});
    requests_.defer(key, [this, key, after] { answer_after_change(key, after); });
  }

  /// Returns a function with which any thread can answer that request.
  chat_io::reply reply_to(const request_key& key) {
    return [this, me = self(), key](chat_outcome outcome) {
      send_anonymously(me, io_done{[this, key, outcome = std::move(outcome)]() mutable {
                         requests_.answer(key, std::move(outcome));
                       }});
    };
  }

  void serve(const request_key& key, chat_command& command, chat_op::start& what) {
    if (!what.id.empty() && !protocol::is_chat_id(what.id))
      return requests_.answer(key, error{errc::usage, "a chat's id is a UUID in lower case"});
    const auto store = [io = io_, me = self(), owner = command.limited.owner, id = what.id,
                        done = reply_to(key)](chat_outcome checked) {
      if (!checked) return done(std::move(checked));
      transports::chat_record record{0, std::get<chat_info>(*checked)};
      record.owner = owner;
      record.info.id = id.empty() ? io->new_id() : id;
      record.info.updated = io->wall_clock();
      io->with_transcripts([record, me, done, may_exist = !id.empty()](transcripts& all) {
        if (may_exist)
          if (const auto known = all.find(record.info.id, {record.info.project_dir, record.owner}))
            return done(chat_value{*known});
        const auto added = all.add(record);
        send_anonymously(me, chat_changed{});
        done(added ? chat_outcome{record.info} : added.error());
      });
    };
    io_->check_options(std::move(what.options), std::move(command.from),
                       !command.limited.owner.empty(), store);
  }

  void serve(const request_key& key, chat_command& command, chat_op::describe& /*what*/) {
    io_->with_transcripts([io = io_, command, done = reply_to(key)](transcripts& all) {
      done(as_outcome(all.find(command.chat, io->filter_for(command))));
    });
  }

  void serve(const request_key& key, chat_command& command, chat_op::list& what) {
    io_->with_transcripts([io = io_, command, what, done = reply_to(key)](transcripts& all) {
      done(as_outcome(all.list(io->filter_for(command), what.words)));
    });
  }

  void serve(const request_key& key, chat_command& command, chat_op::models& what) {
    const auto is_listing = [](const auto& open) { return open.second.resource != nullptr; };
    if (std::ranges::count_if(requests_.open, is_listing) >= most_listings)
      return requests_.answer(key, too_many(most_listings, "model listings"));
    requests_.open.at(key).resource =
        io_->list_models(std::move(what.options), std::move(command.from), reply_to(key));
  }

  void serve(const request_key& key, chat_command& command, chat_op::login& what) {
    io_->login(std::move(what.options), std::move(command.from), reply_to(key));
  }

  /// Runs `work` on the store's thread, with the identity of the command's project.
  template <class Work>
  void with_rules(const request_key& key, const chat_command& command, Work work) {
    if (!command.limited.owner.empty())
      return requests_.answer(key, error{errc::denied, "a token with `allow` has no rules"});
    io_->with_transcripts(
        [io = io_, from = command.from.project, work, done = reply_to(key)](transcripts& all) {
          const auto project = io->project().empty() ? from : io->project();
          if (project.empty())
            return done(error{errc::usage, "rules belong to a project; name one"});
          done(as_outcome(work(all, io->folder_identity(project))));
        });
  }

  void serve(const request_key& key, chat_command& command, chat_op::list_rules& /*what*/) {
    with_rules(key, command, std::mem_fn(&transcripts::rules_of));
  }

  void serve(const request_key& key, chat_command& command, chat_op::forget_rule& what) {
    with_rules(key, command, [number = what.number](transcripts& all, const std::string& folder) {
      return all.forget_rule(folder, number);
    });
  }

  void serve(const request_key& key, chat_command& /*command*/, chat_op::drain& /*what*/) {
    is_draining_ = true;
    // This answers the request when the last conversation's reply has let go of it.
    const std::shared_ptr<void> unfinished{nullptr, [done = reply_to(key)](void*) { done({}); }};
    for (auto& [id, conversation] : conversations_) {
      if (conversation.is_closing) continue;
      const request_key own_key{self().address(), ++conversation.requests_sent};
      request<chat_value>(conversation.actor,
                          delegated_command{own_key, {id, chat_op::await_idle{}}},
                          [unfinished](const auto& /*outcome*/) {});
    }
  }

  void serve(const request_key& key, chat_command& command, chat_op::send_prompt& /*what*/) {
    if (!is_draining_) return delegate(key, command);
    requests_.answer(key,
                     error{errc::unreachable, "Troupe is shutting down; send the prompt again"});
  }

  void serve(const request_key& key, chat_command& command, chat_op::stop_engine& /*what*/) {
    conversations_.contains(command.chat) ? delegate(key, command) : requests_.answer(key);
  }

  template <class Operation>
  void serve(const request_key& key, chat_command& command, Operation& /*what*/) {
    delegate(key, command);
  }

  void delegate(const request_key& key, chat_command& command) {
    const auto id = command.chat;
    if (!conversations_.contains(id) && conversations_.size() >= most_open_chats)
      return requests_.answer(key, too_many(most_open_chats, "chats"));
    auto& conversation = conversations_[id];
    // The next conversation actor can open the transcript only after this one has ended.
    if (conversation.is_closing)
      return requests_.defer(key, [this, key, held = std::move(command)]() mutable {
        // A drain may have begun meanwhile.
        std::visit([&](auto& what) { this->serve(key, held, what); }, held.what);
      });
    if (!conversation.actor) {
      const auto known = interruptions_.extract(id);
      conversation.actor = spawn_conversation(system(), io_, self(), id,
                                              known ? std::optional{known.mapped()} : std::nullopt);
      monitor(conversation.actor);
    }
    ++conversation.requests_sent;
    requests_.open.extract(key).mapped().reply.delegate(
        conversation.actor, delegated_command{key, std::move(command), delegated_counter_});
  }

  void share_engines(const std::string& chat, protocol::engine_demand demand) {
    for (auto& decision : engines_.update(chat, demand, io_->engine_limits())) {
      const auto& conversation = conversations_.at(decision.chat).actor;
      send(conversation, engine_decision{std::move(decision)});
    }
  }

  const std::shared_ptr<chat_io> io_;
  std::map<std::string, open_conversation> conversations_;
  protocol::engine_slot_scheduler engines_;
  /// Why a chat's turn was left unfinished in the store. Kept until the chat is opened again.
  std::map<std::string, error> interruptions_;
  chat_request_table requests_;
  /// Each delegated request holds a copy until it is answered.
  const std::shared_ptr<void> delegated_counter_ = std::make_shared<char>();
  std::set<caf::actor_addr> clients_;
  std::uint64_t revision_ = 1;
  bool is_draining_ = false;
  std::optional<error> closing_;
};

}  // namespace

chat_manager_actor spawn_chat_manager(caf::actor_system& system, std::shared_ptr<chat_io> io) {
  return spawn_actor<chat_manager_state>(system, std::move(io));
}

}  // namespace troupe::actors
