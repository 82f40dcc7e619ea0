#include "apps/troupe/questions/prompter.hpp"

#include <termios.h>
#include <unistd.h>

#include "apps/troupe/editing/line_editor.hpp"
#include "apps/troupe/questions/form.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

constexpr std::size_t most_waiting = 64;

json_text elicit_result(std::string_view action, std::string_view content = {}) {
  return protocol::object_writer{}.string("action", action).raw("content", content).finish();
}

/// Discards what was typed before a question appeared, so that it is not taken for the answer.
void drop_typed_ahead() {
  tcflush(STDIN_FILENO, TCIFLUSH);
}

/// Shows one elicitation at the terminal, and reads the person's answer.
class elicitation_dialog {
 public:
  elicitation_dialog(event_loop& loop, console& screen, const responder<json_text>& respond)
      : screen_(screen), editor_(loop, screen), respond_(respond) {}

  json_text run(const question& asked) {
    const protocol::json_view params{asked.params};
    const auto theme = screen_.err_style();
    drop_typed_ahead();
    screen_.note(theme.bold("Server " + in_quotes(asked.server) + " asks:") + '\n' +
                 indent(protocol::escape_text(spelling(params["message"])), "  ", theme.columns));
    if (!params["mode"].is("url"))
      return fill_in(elicitation_form{protocol::slice(asked.params, params["requestedSchema"])});
    screen_.note("It wants you to open this address, which Troupe does not open or fetch:\n  " +
                 theme.cyan(protocol::escape_line(spelling(params["url"]))) + '\n');
    return elicit_result(choose("Will you open it?", false));
  }

 private:
  std::optional<std::string> read(const std::string& prompt) {
    return editor_.ask(prompt, [this] { return respond_.withdrawn(); });
  }

  /// The action that the person picks.
  std::string_view choose(const std::string& text, bool yes_by_default) {
    const auto prompt = text + " (yes, no, cancel)" + (yes_by_default ? " [yes]:" : ":");
    while (const auto line = read(prompt)) {
      const auto word = protocol::trim(*line);
      if (word == "y" || word == "yes" || (word.empty() && yes_by_default)) return "accept";
      if (word == "n" || word == "no" || word == "decline") return "decline";
      if (word == "c" || word == "cancel") break;
    }
    return "cancel";
  }

  json_text fill_in(const elicitation_form& wanted) {
    // With no fields, saying yes is the whole answer, so Enter alone must not give it.
    const bool has_fields = !wanted.fields().empty();
    auto action = choose(has_fields ? "Answer it?" : "Do you agree?", has_fields);
    if (action != "accept") return elicit_result(action);
    protocol::object_writer content;
    for (const auto& field : wanted.fields()) {
      const auto value = ask_for(wanted, field);
      if (!value) return elicit_result("cancel");
      content.raw(field.name, *value);
    }
    const auto answers = content.str();
    if (has_fields) {
      screen_.note(escape_json(answers) + '\n');
      action = choose("Send this?", true);
    }
    return elicit_result(action, action == "accept" ? answers : "");
  }

  std::optional<std::string> ask_for(const elicitation_form& wanted, const schema_property& field) {
    screen_.note(wanted.introduction(field));
    while (const auto line = read(elicitation_form::prompt(field))) {
      const auto value = wanted.read(field, *line);
      if (value) return *value;
      screen_.note(screen_.err_style().red("Try again:") + ' ' + value.error().message + '\n');
    }
    return std::nullopt;
  }

  console& screen_;
  line_editor editor_;
  const responder<json_text>& respond_;
};

}  // namespace

question_handler question_prompter::handler() {
  return [this](const question& asked, const responder<json_text>& respond) {
    respond.on_withdrawn([this] { loop_.wake(); });
    loop_.post([this, asked, respond] {
      std::erase_if(waiting_, [](const auto& each) { return each.respond.withdrawn(); });
      if (waiting_.size() >= most_waiting)
        return respond(error{.code = errc::limit, .message = "too many questions are waiting"});
      waiting_.push_back({asked, respond});
      if (announcing_)
        screen_.note("Server " + in_quotes(asked.server) + " has a question. Enter shows it.\n");
    });
  };
}

bool question_prompter::ask_next() {
  while (!waiting_.empty() && waiting_.front().respond.withdrawn()) waiting_.pop_front();
  if (waiting_.empty()) return false;
  auto next = std::move(waiting_.front());
  waiting_.pop_front();
  const auto answer = elicitation_dialog{loop_, screen_, next.respond}.run(next.asked);
  if (next.respond.withdrawn()) {
    // The rest of a half-typed answer must not reach the next prompt.
    drop_typed_ahead();
    screen_.note("The question was withdrawn.\n");
  } else if (loop_.interrupted()) {
    waiting_.push_front(std::move(next));
  } else {
    next.respond(answer);
  }
  return true;
}

void question_prompter::cancel_all() {
  for (const auto& each : waiting_) each.respond(elicit_result("cancel"));
  waiting_.clear();
}

bool question_prompter::confirm(const std::string& text) {
  drop_typed_ahead();
  const auto line = line_editor{loop_, screen_}.ask(text + " (yes, no) [no]:").value_or("");
  return protocol::trim(line) == "y" || protocol::trim(line) == "yes";
}

}  // namespace troupe::cli
