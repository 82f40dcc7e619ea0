#include <array>
#include <ctime>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/commands/daemon/copies.hpp"
#include "apps/troupe/output/content.hpp"
#include "apps/troupe/output/table.hpp"
#include "apps/troupe/output/tools.hpp"
#include "apps/troupe/schema/schema.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

using protocol::json_view;

constexpr auto no_calls = "there are no calls to show";

std::string shown(json_view value) {
  return protocol::escape_line(spelling(value));
}

std::string start_time_of(json_view call, const char* format) {
  const std::time_t seconds = call["startedAtMs"].integer().value_or(0) / 1000;
  std::tm local{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), format, localtime_r(&seconds, &local))};
}

std::string target_of(json_view call) {
  return shown(call["server"]) + ' ' + shown(call["tool"].empty() ? call["method"] : call["tool"]);
}

std::string outcome_text(json_view call, const style& theme) {
  const auto outcome = shown(call["outcome"]);
  return (outcome == "ok"        ? theme.green(outcome)
          : outcome == "running" ? theme.yellow(outcome)
                                 : theme.red(outcome)) +
         (outcome == "running" ? " for " : " in ") +
         rough_duration(call["durationMs"].number().value_or(0));
}

/// Stands in for arguments or a result that the daemon has left out.
std::string size_only(json_view bytes) {
  return '(' + rough_size(static_cast<std::size_t>(bytes.integer().value_or(0))) + ')';
}

/// A result that is one block of text is shown as that text.
std::string brief_result(json_view call) {
  if (!call["error"].empty()) return shown(call["error"]);
  const auto result = call["result"];
  if (result.empty()) return size_only(call["resultBytes"]);
  auto blocks = result["content"].elements();
  const auto first =
      blocks != protocol::json_children::end() ? (*blocks).value["text"] : json_view{};
  return first.is_string() && ++blocks == protocol::json_children::end() ? shown(first)
                                                                         : shown(result);
}

std::string brief_text(json_view call, const style& theme) {
  constexpr std::size_t widest = 160;
  const auto detail = [&](const char* mark, const std::string& text) {
    return theme.dim(fit(mark + text, std::min(theme.columns, widest))) + '\n';
  };
  auto out = theme.bold('#' + shown(call["id"])) + ' ' + start_time_of(call, "%T") + ' ' +
             theme.cyan(target_of(call)) + ": " + outcome_text(call, theme) + ", from " +
             shown(call["host"]) + " in " + shown(call["project"]) + '\n';
  if (call["argumentBytes"].integer() > 2)
    out += detail("  > ", call["arguments"].empty() ? size_only(call["argumentBytes"])
                                                    : shown(call["arguments"]));
  return call["outcome"].is("running") ? out : out + detail("  < ", brief_result(call));
}

std::string full_text(json_view call, const style& theme) {
  const auto section = [&](const char* title, json_view value, json_view bytes) {
    return theme.dim(title) + '\n' +
           (value.empty() ? "  not kept " + size_only(bytes) + '\n'
                          : indent(pretty_json(value), "  "));
  };
  auto out = theme.bold("Call " + shown(call["id"])) + ": " + theme.cyan(target_of(call)) + ", " +
             outcome_text(call, theme) + "\nMade by " + shown(call["host"]) + " in " +
             shown(call["project"]) + " at " + start_time_of(call, "%F %T") + ", on copy " +
             shown(call["copy"]) + ".\n";
  if (call["argumentBytes"].integer() > 0)
    out += section("ARGUMENTS", call["arguments"], call["argumentBytes"]);
  if (const auto failure = call["error"].string())
    return out + theme.dim("ERROR") + '\n' +
           indent(protocol::escape_text(*failure), "  ", theme.columns);
  return call["outcome"].is("running")
             ? out
             : out + section("RESULT", call["result"], call["resultBytes"]);
}

/// Another copy may hold other state, so the call goes only to the one that had it.
result<int> resend(command_context& current, const invocation& line, std::uint64_t id,
                   json_view call) {
  const auto copy = static_cast<std::uint64_t>(call["copy"].integer().value_or(0));
  if (!line.has("--yes"))
    if (const auto agreed = current.require_consent(
            "Send " + target_of(call) + " to copy " + std::to_string(copy) + " again?",
            "nothing was sent");
        !agreed)
      return agreed.error();
  auto answer = current.daemon.repeat_call(id);
  if (answer && !call["tool"].empty()) return print_tool_result(current, *answer);
  if (answer) return current.succeed(answer->text(), pretty_json(*answer) + '\n');
  auto failure = about_copy(copy, call["server"].string().value_or(""), answer.error());
  if (failure.code == errc::server_removed)
    failure.message += "; another copy may hold other state, so use `troupe call` for a new call";
  return failure;
}

result<int> show_one(command_context& current, const invocation& line) {
  const bool resends = line.has("--resend");
  const auto id = line.number(resends ? "--resend" : "--show");
  const auto call = id ? current.daemon.describe_call(*id) : id.error();
  if (!call) return call.error();
  if (resends) return resend(current, line, *id, *call);
  return current.succeed(call->text(), full_text(*call, current.screen.out_style()));
}

void print_calls(command_context& current, json_view calls) {
  for (const auto& call : calls.elements())
    current.succeed(call.value.text(), brief_text(call.value, current.screen.out_style()));
}

result<int> run_calls(command_context& current, const invocation& line) {
  constexpr std::uint64_t usual_count = 20;
  const bool is_about_one = line.has("--show") || line.has("--resend");
  if (line.given.count("--show") + line.given.count("--resend") + line.given.count("--follow") >
          1 ||
      (is_about_one && (line.has("SERVER") || line.has("--last"))))
    return usage_error("--show and --resend each go alone");
  const auto count = line.has("--last") ? line.number("--last") : usual_count;
  if (!count) return count.error();
  if (const auto running = require_daemon(current, no_calls); !running) return running.error();
  if (is_about_one) return show_one(current, line);

  const auto server = line.value("SERVER");
  auto page = current.daemon.recent_calls(server, *count);
  if (!page) return page.error();
  if (!line.has("--follow") && current.json)
    return current.succeed(protocol::object_writer{}.raw("calls", page->calls.text()).str(), {});
  if (!line.has("--follow") && page->calls.text() == "[]")
    current.screen.note("The daemon has had no calls" +
                        (server.empty() ? "" : " to " + in_quotes(server)) + ".\n");
  print_calls(current, page->calls);
  while (line.has("--follow") && keep_following(current)) {
    page = current.daemon.calls_since(server, *page);
    if (!page) return page.error().code == errc::cancelled ? result<int>{0} : page.error();
    print_calls(current, page->calls);
  }
  return 0;
}

}  // namespace

command calls() {
  return {
      .name = "calls",
      .summary = "Show the recent calls through the daemon, with their arguments and results",
      .details =
          "The daemon keeps the last 500 calls in memory. Secrets are masked. With --follow and\n"
          "--json, each call is one line.",
      .parameters = {server_operand("Only the calls to this server", arity::optional),
                     {.name = "--follow", .help = "Go on showing each call as it ends"},
                     {"--last", "COUNT", "How many to show; 20 by default"},
                     {"--show", "ID", "Show one call in full"},
                     {"--resend", "ID", "Send a call again, to the same copy of its server"},
                     {.name = "--yes", .help = "With --resend: do not ask first"}},
      .needs = needs::nothing,
      .run = run_calls};
}

}  // namespace troupe::cli::commands
