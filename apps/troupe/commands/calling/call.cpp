#include <algorithm>
#include <memory>
#include <mutex>
#include <sstream>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/failure.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/schema/arguments.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

/// A call's newest progress as text. A runtime thread writes it, and the spinner reads it.
class progress_display {
 public:
  void set(const progress& state) {
    std::ostringstream text;
    text.precision(12);
    text << ": " << state.done;
    if (state.total) text << '/' << *state.total;
    if (!state.message.empty()) text << ", " << state.message;
    const std::lock_guard lock{mutex_};
    text_ = text.str();
  }

  std::string text() const {
    const std::lock_guard lock{mutex_};
    return text_;
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

std::vector<std::string> complete_tool(const completion_context& context) {
  std::vector<std::string> names;
  for (const auto& each : context.tools)
    if (each.server == context.operands[0]) names.push_back(each.own_name);
  return names;
}

std::vector<std::string> complete_argument(const completion_context& context) {
  const auto& typed = context.operands;
  const auto target = std::find_if(
      context.tools.begin(), context.tools.end(),
      [&](const tool& each) { return each.server == typed[0] && each.own_name == typed[1]; });
  if (target == context.tools.end()) return {};

  const input_schema schema{target->input_schema};
  std::vector<std::string> words;
  for (const auto& each : schema.properties()) {
    const auto key = each.name + '=';
    const auto has_key = [&](const std::string& word) { return word.starts_with(key); };
    if (has_key(context.word)) {
      for (const auto& choice : schema.alternatives(each.schema)) {
        if (!choice.literal.empty()) words.push_back(key + spelling(choice.literal));
        if (choice.type == "boolean") words.insert(words.end(), {key + "true", key + "false"});
      }
    } else if (std::none_of(typed.begin(), typed.end(), has_key)) {
      words.push_back(key);
    }
  }
  return words;
}

result<tool> find_tool(command_context& current, const invocation& line, time_limit limit) {
  const auto server = line.value("SERVER");
  const auto name = line.value("TOOL");
  // An old schema could give an argument the wrong type.
  const auto offered = current.tools_of(server, /*accept_cached=*/false, limit);
  if (!offered) return offered.error();
  std::vector<std::string> names;
  for (const auto& each : *offered) {
    if (each.own_name == name) return each;
    names.push_back(each.own_name);
  }
  return error{.code = errc::unknown_tool,
               .message = "server " + in_quotes(server) + " has no tool " + in_quotes(name) +
                          protocol::suggestion(name, names)};
}

result<tool_result> send(command_context& current, const tool& target, const json_text& arguments,
                         time_limit limit) {
  const auto display = std::make_shared<progress_display>();
  call_options options;
  if (current.screen.err_style().redraw)
    options.on_progress = [display](const progress& state) { display->set(state); };
  const auto calling = [&] {
    return "calling " + target.server + ' ' + target.own_name + display->text();
  };
  const tool_id id{target.server, target.own_name};
  return current.await(current.scope().call(id, arguments, options), calling, limit);
}

result<int> run_call(command_context& current, const invocation& line) {
  const auto timeout = line.duration("--timeout");
  if (!timeout) return timeout.error();
  const time_limit limit{*timeout};
  const auto written =
      read_arguments(line.has("--args") ? std::optional{line.value("--args")} : std::nullopt,
                     line.values("key=value"));
  if (!written) return written.error();

  const auto target = find_tool(current, line, limit);
  if (!target) return target.error();
  const auto arguments = type_arguments(*written, input_schema{target->input_schema});
  if (!arguments) return usage_error(arguments.error().message + '\n' + signature(*target, {}));

  const auto answer = send(current, *target, *arguments, limit);
  if (!answer) return answer.error();
  if (const auto theme = current.screen.err_style();
      answer->is_error() && theme.terminal && !current.json)
    current.screen.note(theme.red("The tool reports an error:") + '\n');
  print_content(current, answer->raw, render_result);
  return answer->is_error() ? tool_error_status : 0;
}

}  // namespace

command call() {
  return {.name = "call",
          .summary = "Call a tool",
          .details =
              "Values are typed by the tool's schema, so 012 stays a string where one is wanted.\n"
              "Arrays and objects are written as JSON. key=@path reads a file, and key=@@x is @x.\n"
              "Images and other binary results are saved to files.",
          .parameters = {server_operand("The server; no other is started", arity::required),
                         {"TOOL", "", "The tool, by the server's own name", arity::required,
                          complete_tool},
                         {"key=value", "", "An argument", arity::repeated, complete_argument},
                         {"--args", "JSON", "Arguments as an object, or @path; sent as written"},
                         timeout_option()},
          .run = run_call};
}

}  // namespace troupe::cli::commands
