#pragma once

#include <future>
#include <string>

#include <troupe/troupe.hpp>

#include "tests/support/counter.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

/// Its tool `echo` answers with `text`, and its tool `hang` never answers.
inline server_config child_server(const std::string& name) {
  return {.name = name, .command = TROUPE_BIN_DIR "/faulty-server"};
}

inline config config_in(const temp_dir& home, std::vector<server_config> servers = {}) {
  return {.servers = std::move(servers),
          .project_dir = home.path(),
          .environment = string_map{{"PATH", "/usr/bin:/bin"}, {"TROUPE_HOME", home.path()}}};
}

inline std::string echo_through(const scope& agent, const std::string& server) {
  return agent.call(tool_id{server, "echo"}, {{"text", "hi"}}).get()->text();
}

/// Asks for permission in each turn, and ends the turn with its state and the answer.
class asking_engine final : public chat_engine {
 public:
  std::unique_ptr<engine_session> open(engine_setup setup,
                                       std::shared_ptr<engine_output> output) override {
    return std::make_unique<session>(std::move(setup.state), std::move(output));
  }

  login_command login(const engine_setup&) override { return {{"log", "in"}}; }

 private:
  class session final : public engine_session {
   public:
    session(std::string state, std::shared_ptr<engine_output> output)
        : state_(std::move(state)), output_(std::move(output)) {}

    void prompt(const chat_prompt& asked) override {
      if (asked.text == "fail") return output_->fail({errc::unreachable, "as asked"});
      output_->save(state_ += asked.text);
      output_->emit({.body = assistant_message{{thinking_block{"Hm"}, text_block{"Well"}}}});
      output_->emit({.body = chat_request{asked.text, "Bash"}});
    }
    void cancel() override { output_->emit({.body = turn_result{.is_error = true}}); }
    void answer(const chat_request&, const chat_answer& given) override {
      output_->emit({.body = turn_result{.text = state_ + (given.allow ? ": yes" : ": no"),
                                         .usage = {.input = 3, .output = 4},
                                         .cost_usd = 0.5}});
    }
    void list_models(const std::function<void(std::vector<model_info>)>& done) override {
      done({{"small", "Small"}});
    }

   private:
    std::string state_;
    std::shared_ptr<engine_output> output_;
  };
};

inline chats_options with_asking_engine() {
  return {.engines = {{"asking", std::make_shared<asking_engine>()}}};
}

/// Runs a turn on that engine, and allows its request.
inline turn_result allowed_turn(const chat& talk, const std::string& text) {
  const auto watching = talk.watch(
      [&](const chat_event& event) {
        if (const auto* asked = std::get_if<chat_request>(&event.message.body))
          talk.answer(asked->id, {.allow = true});
      },
      {.after = talk.info().get()->last_sequence});
  return talk.wait(talk.send({text}).get().value()).get().value();
}

}  // namespace troupe::test
