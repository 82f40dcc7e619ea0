#include <algorithm>
#include <memory>
#include <mutex>
#include <sstream>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/daemon/copies.hpp"
#include "apps/troupe/output/content.hpp"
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

result<std::vector<tool>> tools_of_copy(const command_context& current,
                                        const daemon::running_copy& copy) {
  const auto definitions = current.daemon.tools_of(copy);
  if (!definitions) return about_copy(copy.id, copy.info.name, definitions.error());
  std::vector<tool> tools;
  for (const auto& each : protocol::json_view{*definitions}.elements())
    tools.push_back({.own_name = each.value["name"].string().value_or(""),
                     .input_schema = protocol::slice(*definitions, each.value["inputSchema"])});
  return tools;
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

  const auto server = line.value("SERVER");
  std::optional<daemon::running_copy> copy;
  if (line.has("--copy")) {
    if (line.has_inline_server()) return usage_error("--copy is for a server that the daemon runs");
    auto found = find_copy(current, line, "--copy", server);
    if (!found) return found.error();
    copy = std::move(*found);
  }
  // An old schema could give an argument the wrong type.
  const auto offered = copy ? tools_of_copy(current, *copy)
                            : current.tools_of(server, /*accept_cached=*/false, limit);
  const auto target = offered ? find_tool(*offered, server, line.value("TOOL")) : offered.error();
  if (!target) return target.error();
  const auto arguments = type_arguments(*written, input_schema{target->input_schema});
  if (!arguments) return usage_error(arguments.error().message + '\n' + signature(*target, {}));

  if (copy) {
    const auto answer = current.daemon.call(*copy, target->own_name, *arguments, limit.end());
    if (!answer) return about_copy(copy->id, server, answer.error());
    return print_tool_result(current, *answer);
  }
  const auto answer = send(current, *target, *arguments, limit);
  if (!answer) return answer.error();
  return print_tool_result(current, answer->raw);
}

}  // namespace

command call() {
  return {.name = "call",
          .summary = "Call a tool",
          .details =
              "Values are typed by the tool's schema, so 012 stays a string where one is wanted.\n"
              "Arrays and objects are written as JSON. key=@path reads a file, and key=@@x is @x.\n"
              "Images and other binary results are saved to files.",
          .parameters = with_inline_server(
              {server_operand("The server; no other is started", arity::required),
               {"TOOL", "", "The tool, by the server's own name", arity::required, complete_tool},
               {"key=value", "", "An argument", arity::repeated, complete_argument},
               {"--args", "JSON", "Arguments as an object, or @path; sent as written"},
               {"--copy", "COPY", "Call that copy from `ps`, and act on its user's state"},
               timeout_option()}),
          .run = run_call};
}

}  // namespace troupe::cli::commands
