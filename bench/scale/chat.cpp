// The events of a chat, from an engine in this process through the store to subscribers.

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <optional>
#include <stdexcept>

#include <troupe/chat_engine.hpp>

#include "bench/scale/kinds.hpp"

namespace troupe::bench {
namespace {

/// A turn's events are its prompt, what the engine says, and its result.
constexpr long smallest_turn = 3;
constexpr long usual_turn = 100;

std::string words_of(std::uint64_t sequence) {
  return "These are the words of event " + std::to_string(sequence) + ". ";
}

/// Is prompted with the turn's first and last sequence number. Says its own number in each event.
class counting_session final : public engine_session {
 public:
  explicit counting_session(std::shared_ptr<engine_output> output) : output_(std::move(output)) {}

  void prompt(const chat_prompt& given) override {
    const auto last = std::stoull(given.text.substr(given.text.find(' ')));
    for (auto sequence = std::stoull(given.text) + 1; sequence < last; ++sequence) {
      if (sequence % 10 == 0 || sequence + 1 == last)
        output_->emit({.body = assistant_message{{text_block{words_of(sequence)}},
                                                 "reply" + std::to_string(sequence)}});
      else
        output_->emit({.body = stream_event{.delta = words_of(sequence)}});
    }
    output_->emit({.body = turn_result{.text = words_of(last)}});
  }

  void cancel() override {}

 private:
  const std::shared_ptr<engine_output> output_;
};

class counting_engine final : public chat_engine {
 public:
  std::unique_ptr<engine_session> open(engine_setup /*setup*/,
                                       std::shared_ptr<engine_output> output) override {
    return std::make_unique<counting_session>(std::move(output));
  }
};

bool is_event(const chat_event& event, std::uint64_t sequence) {
  const auto says = [](const std::vector<content_block>& content, const std::string& beginning) {
    const auto* block = content.size() == 1 ? std::get_if<text_block>(content.data()) : nullptr;
    return block != nullptr && block->text.starts_with(beginning);
  };
  const auto& body = event.message.body;
  if (event.sequence != sequence) return false;
  if (const auto* prompt = std::get_if<user_message>(&body))
    return says(prompt->content, std::to_string(sequence) + ' ');
  if (const auto* reply = std::get_if<assistant_message>(&body))
    return says(reply->content, words_of(sequence));
  if (const auto* piece = std::get_if<stream_event>(&body))
    return piece->delta == words_of(sequence);
  const auto* ended = std::get_if<turn_result>(&body);
  return ended != nullptr && ended->text == words_of(sequence);
}

/// A subscriber from the first event on.
class follower {
 public:
  explicit follower(const chat& followed)
      : watching_(followed.watch([this](const chat_event& event) {
          const std::lock_guard lock{mutex_};
          all_right_ = is_event(event, ++seen_) && all_right_;
          if (seen_ >= awaited_) caught_up_.notify_one();
        })) {}

  /// Whether it gets exactly so many events, each of them right.
  bool reaches(std::uint64_t sequence) {
    std::unique_lock lock{mutex_};
    awaited_ = sequence;
    caught_up_.wait_for(lock, std::chrono::seconds{60}, [&] { return seen_ >= sequence; });
    awaited_ = UINT64_MAX;
    return all_right_ && seen_ == sequence;
  }

 private:
  std::mutex mutex_;
  std::condition_variable caught_up_;
  std::uint64_t seen_ = 0;
  std::uint64_t awaited_ = UINT64_MAX;
  bool all_right_ = true;
  subscription watching_;
};

chats counting_chats(const host& runtime) {
  return chats{runtime, {.engines = {{"counting", std::make_shared<counting_engine>()}}}};
}

void take_short_turn(const trial& run, const chat& talk) {
  const auto ended = talk.wait(talk.send({"1 3"}).get().value()).get();
  run.measured.check(ended.value().text == words_of(smallest_turn), "a turn's result is wrong");
}

}  // namespace

void run_chats(const trial& run) {
  const auto runtime = start_host(run, {});
  const auto all_chats = counting_chats(runtime);
  std::vector<chat> talks;
  run.measured.build_up([&] {
    for (long each = 0; each < run.count; ++each)
      take_short_turn(run,
                      talks.emplace_back(all_chats.start({.engine = "counting"}).get().value()));
  });
  run.measured.time_calls([&] { take_short_turn(run, talks[talks.size() / 2]); }, 40);
  run.measured.tear_down([&] {
    for (const auto& talk : talks) all_chats.remove(talk.id()).get().value();
  });
}

void run_checkpoints(const trial& run) {
  const auto runtime = start_host(run, {});
  const auto all_chats = counting_chats(runtime);
  const auto talk = all_chats.start({.engine = "counting"}).get().value();
  long edits = 0;
  const auto edit_and_take_turn = [&] {
    std::ofstream{run.folder / "edited.txt"} << ++edits << '\n';
    take_short_turn(run, talk);
  };
  run.measured.build_up([&] {
    while (edits < run.count) edit_and_take_turn();
    run.measured.check(std::ssize(talk.checkpoints().get().value().turns) == run.count,
                       "a checkpoint is missing");
  });
  run.measured.time_calls(edit_and_take_turn, 40);
  run.measured.tear_down([&] { all_chats.remove(talk.id()).get().value(); });
}

void run_chat(const trial& run) {
  const auto runtime = start_host(run, {});
  const auto all_chats = counting_chats(runtime);
  const auto talk = all_chats.start({.engine = "counting"}).get().value();
  std::optional<follower> live{std::in_place, talk};
  long events = 0;
  const auto take_turn = [&](long size) {
    const long first = events + 1;
    events += std::max(size, smallest_turn);
    const auto turn = talk.send({std::to_string(first) + ' ' + std::to_string(events)}).get();
    const auto ended = talk.wait(turn.value()).get();
    if (ended.value().is_error || !live->reaches(events))
      throw std::runtime_error("an event is missing, repeated or wrong");
  };
  run.measured.build_up([&] {
    take_turn(run.count / 2);
    while (events < run.count) take_turn(std::min(usual_turn, run.count - events));
    run.measured.check(follower{talk}.reaches(events), "a late subscriber got other events");
  });
  // Few, since they add to what is torn down.
  run.measured.time_calls([&] { take_turn(smallest_turn); }, 10);
  run.measured.tear_down([&] {
    live.reset();
    all_chats.remove(talk.id()).get().value();
  });
}

}  // namespace troupe::bench
