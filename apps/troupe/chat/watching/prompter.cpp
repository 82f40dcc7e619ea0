#include "apps/troupe/chat/watching/prompter.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>

#include "apps/troupe/chat/watching/formatting.hpp"
#include "apps/troupe/schema/schema.hpp"
#include "protocol/chat/permission_rules.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

bool more_was_pasted() {
  constexpr int longest_gap_ms = 20;
  // Outside the editor the terminal reports only whole lines, and a paste may end without one.
  const raw_terminal_guard by_key;
  return has_typed_input(longest_gap_ms);
}

/// Shows the whole input, since that is what the person agrees to.
std::string input_in_full(const chat_request& request, const style& look) {
  std::string out;
  const auto diff = edit_lines(request.tool_name, request.input);
  for (const auto& [key, value] : protocol::json_view{request.input}.members()) {
    if (!diff.empty() && (key.is("old_string") || key.is("new_string") || key.is("content")))
      continue;
    const auto text = protocol::escape_text(spelling(value));
    out.append("  ").append(look.cyan(protocol::escape_line(spelling(key)) + ':'));
    out += text.find('\n') == std::string::npos ? ' ' + text + '\n' : '\n' + indent(text, "    ");
  }
  for (const auto& line : diff) out.append("  ").append(painted_diff_line(line, look)) += '\n';
  if (!request.reason.empty())
    out += "  " + look.dim("asked because of " + protocol::escape_line(request.reason)) + '\n';
  return out;
}

/// The label that `word` stands for, by its name or else its number; empty if there is none.
std::string label_for(const chat_question& question, std::string_view word) {
  for (const auto& choice : question.choices)
    if (protocol::equals_ignoring_case(choice.label, word)) return choice.label;
  for (std::size_t at = 0; at < question.choices.size(); ++at)
    if (word == std::to_string(at + 1)) return question.choices[at].label;
  return {};
}

/// Anything but choices is an answer in the person's own words.
std::vector<std::string> chosen_in(std::string_view line, const chat_question& question) {
  if (auto label = label_for(question, line); !label.empty()) return {std::move(label)};
  std::vector<std::string> labels;
  for (auto rest = line; question.multiple && !rest.empty();) {
    const auto word = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    labels.push_back(label_for(question, protocol::trim(word)));
  }
  if (labels.empty() || std::ranges::count(labels, "") > 0) return {std::string{line}};
  return labels;
}

std::string question_text(const chat_question& question, const style& look) {
  auto out = look.bold(protocol::escape_text(question.text)) + '\n';
  std::size_t number = 0;
  for (const auto& choice : question.choices) {
    out.append("  ").append(look.cyan(std::to_string(++number))).append(" ");
    out += protocol::escape_line(choice.label);
    if (!choice.description.empty())
      out += look.dim(": " + protocol::escape_line(choice.description));
    out += '\n';
  }
  return out;
}

}  // namespace

raw_terminal_guard::raw_terminal_guard() : has_modes_(tcgetattr(STDIN_FILENO, &modes_) == 0) {
  auto by_key = modes_;
  by_key.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  if (has_modes_) tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
}

raw_terminal_guard::~raw_terminal_guard() {
  if (has_modes_) tcsetattr(STDIN_FILENO, TCSANOW, &modes_);
}

bool has_typed_input(int wait_ms) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, wait_ms) > 0;
}

bool chat_input_reader::has_hung_up() {
  termios modes{};
  return tcgetattr(STDIN_FILENO, &modes) != 0;
}

std::optional<std::string> chat_input_reader::read_prompt(
    const condition& has_events, const std::function<void()>& show_events) {
  std::string text;
  const auto is_closed = [&] {
    if (!has_events()) return false;
    if (text.empty() && editor_.is_empty()) return !has_typed_input();
    if (!loop_.has_posted()) show_events();
    return false;
  };
  for (const auto* sign = ">"; !input_ended_; sign = ":") {
    auto line = editor_.ask(sign, is_closed);
    if (!line && has_hung_up()) return std::nullopt;
    if (!line && loop_.interrupted()) {
      loop_.clear_interrupt();
      return loop_.interrupted() ? std::nullopt : std::optional<std::string>{""};
    }
    if (!line && text.empty() && has_events()) return "";
    input_ended_ = !line;
    text += line.value_or("");
    const bool is_continued = text.ends_with('\\');
    const bool is_pasted = line && more_was_pasted();
    if (!is_continued && !is_pasted) break;
    if (!is_pasted) text.pop_back();
    text += '\n';
  }
  if (input_ended_ && protocol::trim(text).empty()) return std::nullopt;
  if (!protocol::trim(text).empty()) editor_.remember(text);
  return std::string{protocol::trim(text)};
}

std::optional<chat_answer> chat_input_reader::answer(const chat_request& request,
                                                     const condition& is_closed) {
  auto given = request.questions.empty() ? ask_permission(request, is_closed)
                                         : ask_questions(request, is_closed);
  if (given || loop_.interrupted() || has_hung_up()) return given;
  if (!is_closed()) return chat_answer{.message = "The user declined to answer."};
  // The rest of a half-typed answer must not reach whatever reads next.
  tcflush(STDIN_FILENO, TCIFLUSH);
  screen_.note("It was answered elsewhere, or withdrawn.\n");
  return std::nullopt;
}

std::optional<chat_answer> chat_input_reader::ask_permission(const chat_request& request,
                                                             const condition& is_closed) {
  const auto tool = protocol::escape_line(request.tool_name);
  const std::string call = request.tool_name == "Bash" ? "this command" : "this same call";
  const auto look = screen_.err_style();
  const bool can_remember = protocol::can_be_remembered(request);
  if (const auto* rule = protocol::find_rule(allowed_, request)) {
    const auto answer = rule->input.empty() ? "all for " + tool : "always for " + call;
    screen_.note(look.dim("Allowed, since you answered " + answer + '.') + '\n');
    return chat_answer{.allow = true};
  }
  // What was typed before a question appeared is no answer to it.
  tcflush(STDIN_FILENO, TCIFLUSH);
  const auto heading = tool == "ExitPlanMode" ? "The agent wants to carry out its plan"
                       : can_remember         ? "The agent wants to use " + tool
                                              : "A server asks for your agreement";
  screen_.note(look.bold(heading) + '\n' + input_in_full(request, look));
  if (can_remember)
    screen_.note(look.dim("Until you leave, `always` allows " + call + ", and `all` allows " +
                          tool + " with any input. Add `project` to keep that for this project.") +
                 '\n');
  const auto* sign = can_remember ? "Allow it? (yes, always, all, no [REASON]) [no]:"
                                  : "Allow it? (yes, no [REASON]) [no]:";
  while (const auto line = editor_.ask(sign, is_closed)) {
    const auto text = protocol::trim(*line);
    const auto first = text.substr(0, text.find_first_of(" ,:"));
    const auto word = protocol::lower_case(first);
    const auto rest = protocol::trim(text.substr(std::min(text.size(), first.size() + 1)));
    if (text.empty() || word == "n" || word == "no")
      return chat_answer{.message = rest.empty() ? "The user denied this."
                                                 : "The user denied this: " + std::string{rest}};
    if (rest.empty() && (word == "y" || word == "yes")) return chat_answer{.allow = true};
    if (!can_remember || (word != "always" && word != "all")) continue;
    const auto scope = word == "all" ? remember_scope::tool : remember_scope::call;
    if (rest == "project") return chat_answer{.allow = true, .remember = scope};
    if (!rest.empty()) continue;
    allowed_.push_back(protocol::rule_for(request, scope));
    return chat_answer{.allow = true};
  }
  return std::nullopt;
}

std::optional<chat_answer> chat_input_reader::ask_questions(const chat_request& request,
                                                            const condition& is_closed) {
  tcflush(STDIN_FILENO, TCIFLUSH);
  chat_answer given{.allow = true};
  for (const auto& question : request.questions) {
    screen_.note(question_text(question, screen_.err_style()));
    const auto* sign = question.choices.empty() ? "Answer:"
                       : question.multiple      ? "Numbers with commas, or your own answer:"
                                                : "A number, or your own answer:";
    std::string text;
    while (text.empty()) {
      const auto line = editor_.ask(sign, is_closed);
      if (!line) return std::nullopt;
      text = protocol::trim(*line);
    }
    given.answers.push_back(chosen_in(text, question));
  }
  return given;
}

}  // namespace troupe::cli
