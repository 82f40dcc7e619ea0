// The demo's engine. It has no model: words in the prompt choose one of a few scripts. What they
// read, edit and call is real.

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <sstream>
#include <thread>

#include "apps/troupe/web/demo.hpp"
#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "protocol/chat/message_json.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/view.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::cli {
namespace {

using protocol::object_writer;

constexpr auto demo_suggestions = R"(Things to try:

- **Fix the total**: I read, ask and edit, and you can undo that under *History*.
- **Pay Ada**: I call an MCP server, which you can watch under *Servers*.
- **Ask me something**: I put a question to you.
- **Stream 5000**: I send that many events, as fast as I can.)";

/// One chat's session. Each turn runs on a thread of its own.
class scripted_session final : public engine_session {
 public:
  scripted_session(engine_setup setup, std::shared_ptr<engine_output> output)
      : setup_(std::move(setup)), output_(std::move(output)) {}

  void prompt(const chat_prompt& prompt) override {
    turn_ = {};
    turn_ = std::jthread{[this, text = protocol::lower_case(prompt.text)](std::stop_token stop) {
      stop_ = std::move(stop);
      turn_result ended;
      try {
        run_script(text);
      } catch (const bad_result& failure) {
        ended = {.is_error = true,
                 .subtype = "error_during_execution",
                 .errors = {failure.what()},
                 .code = failure.error().code};
      }
      output_->save("scripted");
      output_->emit({.body = std::move(ended)});
    }};
  }

  void cancel() override { turn_.request_stop(); }

  void answer(const chat_request& /*request*/, const chat_answer& answer) override {
    const std::lock_guard lock{mutex_};
    answer_ = answer;
    changed_.notify_all();
  }

  void list_models(const std::function<void(std::vector<model_info>)>& done) override {
    done({{"script", "A script, with no model"}});
  }

 private:
  void run_script(const std::string& text) {
    const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
    if (text.starts_with("stream")) return stream(text);
    if (has("fix") || has("total") || has("bug")) return fix_total();
    if (has("pay")) return pay();
    if (has("ask")) return ask_question();
    say("I am the demo's **scripted engine**, not a model, so I follow a few fixed scripts.\n\n" +
        std::string{demo_suggestions});
  }

  void fix_total() {
    const auto file = setup_.project_dir + "/cart.js";
    const auto todos = [&](const char* first, const char* second) {
      const auto item = [](const char* content, const char* status) {
        return object_writer{}.string("content", content).string("status", status).str();
      };
      const auto list = '[' + item("Find where the total is computed", first) + ',' +
                        item("Multiply each price by its quantity", second) + ']';
      finish(use("TodoWrite", object_writer{}.raw("todos", list).finish()), "Updated the list.");
    };
    say("A total that ignores quantities usually sums the prices alone.", stream_kind::thinking);
    say("I am a **scripted engine**, not a model, but my edits are real. I will look at the cart.");
    todos("in_progress", "pending");
    const auto agent =
        use("Agent", object_writer{}
                         .string("description", "Find the total")
                         .string("prompt", "Find where the cart's total is computed.")
                         .finish());
    const auto source = configuration::read_file(file).value().bytes;
    finish(use("Read", object_writer{}.string("file_path", file).finish(), agent), source, agent);
    const auto at = source.find(demo_bug);
    finish(agent, at != std::string::npos
                      ? "`total` in cart.js sums the prices and ignores `quantity`."
                      : "cart.js no longer has the line that I can correct.");
    if (at == std::string::npos)
      return say(
          "There is nothing left for my script to fix. Restore the start of the chat under "
          "*History* to see it again.");
    if (setup_.mode == chat_mode::plan)
      return say(
          "**Plan:** in `cart.js`, multiply each price by its quantity. I have changed nothing.");
    const auto edit = object_writer{}
                          .string("file_path", file)
                          .string("old_string", demo_bug)
                          .string("new_string", demo_fix)
                          .finish();
    const auto call = use("Edit", edit);
    if (setup_.mode == chat_mode::ask && !is_allowed("Edit", call, edit)) return;
    configuration::rewrite_file(file, [](std::string bytes) -> result<std::string> {
      const auto found = bytes.find(demo_bug);
      return found != std::string::npos ? bytes.replace(found, demo_bug.size(), demo_fix) : bytes;
    }).value();
    finish(call, "Edited cart.js.");
    todos("completed", "completed");
    say("The total now counts quantities:\n\n```js\n" + std::string{protocol::trim(demo_fix)} +
        "\n```\n\n| Cart | Before | Now |\n|---|--:|--:|\n| 1 green tea | $4 | $4 |\n"
        "| 3 green teas | $4 | $12 |");
  }

  void pay() {
    const auto ledger = std::ranges::find(setup_.servers, "ledger", &chat_server::name);
    if (ledger == setup_.servers.end()) return say("My script needs the server `ledger`.");
    say("I am a **scripted engine**, but this call to the server `ledger` is real.");
    const std::string tool = "mcp__ledger__pay";
    const auto input = object_writer{}.string("to", "Ada").integer("amount", 25).finish();
    const auto call = use(tool, input);
    if (!is_allowed(tool, call, input)) return;
    const auto paid = ledger->through.call(tool_id{"ledger", "pay"}, input).get();
    finish(call, paid ? paid->text() : paid.error().message, {}, !paid);
    say(paid ? "Ada has been paid. *Servers* shows the call." : "The payment has failed.");
  }

  void ask_question() {
    const auto input = protocol::unchecked_json(
        R"({"questions":[{"question":"Which tea should the shop add?","header":"Tea","options":[)"
        R"({"label":"Oolong","description":"Partly oxidised"},{"label":"Rooibos","description":"No caffeine"}]}]})");
    const auto call = use("AskUserQuestion", input);
    const auto given = request({.tool_name = "AskUserQuestion",
                                .tool_use_id = call,
                                .input = input,
                                .questions = protocol::read_questions(input)});
    const auto chosen =
        given.allow && !given.answers.at(0).empty() ? given.answers[0][0] : "nothing";
    finish(call, chosen);
    say("You chose " + chosen + ". I am a **scripted engine**, so that is as far as I go.");
  }

  /// Sends about as many events as the prompt names, in paragraphs of 40 words.
  void stream(const std::string& text) {
    constexpr std::size_t words_each = 40;
    std::size_t wanted = 0;
    std::istringstream{text.substr(text.find(' ') + 1)} >> wanted;
    wanted = std::clamp<std::size_t>(wanted, 1, 1'000'000);
    for (std::size_t sent = 0, number = 1; sent < wanted; sent += words_each + 1, ++number) {
      auto paragraph = "Scripted paragraph " + std::to_string(number) + ':';
      for (std::size_t word = 3; word < words_each; ++word)
        paragraph += word % 5 == 0 ? " **tea**" : " leaf";
      say(paragraph, stream_kind::text, milliseconds{0});
    }
  }

  void pause(milliseconds length) {
    std::unique_lock lock{mutex_};
    if (length.count() > 0) changed_.wait_for(lock, stop_, length, [] { return false; });
    if (stop_.stop_requested()) throw bad_result{{errc::cancelled, "cancelled"}};
  }

  void say(const std::string& text, stream_kind kind = stream_kind::text,
           milliseconds each_word = milliseconds{12}) {
    for (std::size_t at = 0; at < text.size(); pause(each_word)) {
      const auto word = text.substr(at, text.find(' ', at + 1) - at);
      output_->emit({.body = stream_event{kind, word}});
      at += word.size();
    }
    emit_block(kind == stream_kind::text ? content_block{text_block{text}} : thinking_block{text},
               {});
  }

  void emit_block(content_block block, const std::string& parent) {
    output_->emit(
        {.parent_tool_use_id = parent,
         .body = assistant_message{{std::move(block)}, transports::random_secret(), "script"}});
  }

  /// Gives the call's id.
  std::string use(const std::string& tool, const json_text& input, const std::string& parent = {}) {
    auto id = transports::random_secret();
    emit_block(tool_use_block{id, tool, input}, parent);
    pause(milliseconds{150});
    return id;
  }

  void finish(const std::string& call, const std::string& text, const std::string& parent = {},
              bool is_error = false) {
    output_->emit({.parent_tool_use_id = parent,
                   .body = user_message{{tool_result_block{call, text, is_error}}}});
  }

  chat_answer request(chat_request asked) {
    asked.id = transports::random_secret();
    output_->emit({.body = std::move(asked)});
    std::unique_lock lock{mutex_};
    changed_.wait(lock, stop_, [this] { return answer_.has_value(); });
    if (!answer_) throw bad_result{{errc::cancelled, "cancelled"}};
    return std::exchange(answer_, {}).value();
  }

  bool is_allowed(const std::string& tool, const std::string& call, const json_text& input) {
    if (request({.tool_name = tool, .tool_use_id = call, .input = input}).allow) return true;
    finish(call, "Denied.", {}, true);
    say("You said no, so I have left it.");
    return false;
  }

  const engine_setup setup_;
  const std::shared_ptr<engine_output> output_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<chat_answer> answer_;
  std::stop_token stop_;
  /// Last, so that the thread ends first.
  std::jthread turn_;
};

class scripted_engine final : public chat_engine {
  std::unique_ptr<engine_session> open(engine_setup setup,
                                       std::shared_ptr<engine_output> output) override {
    if (!is_demo_project(setup.project_dir, setup.environment))
      throw std::runtime_error(
          "the scripted engine works only in the project of `troupe web --demo`");
    return std::make_unique<scripted_session>(std::move(setup), std::move(output));
  }
};

}  // namespace

std::shared_ptr<chat_engine> make_demo_engine() {
  return std::make_shared<scripted_engine>();
}

}  // namespace troupe::cli
