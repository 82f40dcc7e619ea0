#include "apps/troupe/syntax/command.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <sstream>

#include "apps/troupe/terminal/style.hpp"
#include "config/hosts/hosts.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {

std::string invocation::value(std::string_view name) const {
  const auto all = values(name);
  return all.empty() ? "" : all.back();
}

std::vector<std::string> invocation::values(std::string_view name) const {
  const auto found = given.find(name);
  return found == given.end() ? std::vector<std::string>{} : found->second;
}

result<milliseconds> invocation::duration(std::string_view name) const {
  if (!has(name)) return milliseconds{0};
  const auto text = value(name);
  const char* end = text.data() + text.size();
  std::uint32_t count = 0;
  const auto read = std::from_chars(text.data(), end, count);
  if (read.ec != std::errc{} || read.ptr != end)
    return usage_error(std::string{name} + " takes a number of milliseconds, from 0 to " +
                       std::to_string(UINT32_MAX) + ", not " + in_quotes(text));
  return milliseconds{count};
}

const command* find_command(std::string_view name) {
  const auto& commands = all_commands();
  const auto found = std::find_if(commands.begin(), commands.end(),
                                  [&](const command& each) { return each.name == name; });
  return found == commands.end() ? nullptr : &*found;
}

std::vector<std::string> command_names(command_source where) {
  std::vector<std::string> names;
  for (const auto& each : all_commands())
    if (each.offered_in(where)) names.push_back(each.name);
  return names;
}

std::vector<parameter> global_options(command_source where) {
  const parameter json{.name = "--json", .help = "Print one line of JSON for each command"};
  const parameter help{.name = "--help", .help = "Explain the command", .letter = 'h'};
  if (where == command_source::shell) return {json, help};
  return {{"--config", "FILE", "Use only this file, and trust it; repeatable", arity::repeated},
          {"--project", "DIR", "The project's folder (default: the current one)"},
          {"--import", "HOSTS", "Also use these hosts' servers: HOST[,HOST], or all",
           arity::repeated, host_names},
          {"--join", "HOST:PORT", "Use the servers of the cluster with this coordinator"},
          {"--tls-dir", "DIR", "This member's certificates, from `troupe cluster init`"},
          json,
          {"--log-level", "LEVEL", "debug, info, warning (default), error or off"},
          {.name = "--version", .help = "Print the version"},
          help};
}

std::vector<parameter> options_of(const command* target, command_source where) {
  auto options = global_options(where);
  if (target != nullptr)
    for (const auto& each : target->parameters)
      if (each.is_option()) options.push_back(each);
  return options;
}

const parameter* operand_at(const command& target, std::size_t position) {
  for (const auto& each : target.parameters)
    if (!each.is_option() && (each.repeats() || position-- == 0)) return &each;
  return nullptr;
}

parameter action_operand(std::vector<std::string> choices) {
  auto help = join(std::span{choices}.first(choices.size() - 1), ", ");
  help += (help.empty() ? "" : " or ") + choices.back();
  return {.name = "ACTION", .help = help, .arity = arity::required, .choices = std::move(choices)};
}

parameter server_operand(std::string help, arity count) {
  return {.name = "SERVER",
          .help = std::move(help),
          .arity = count,
          .complete = [](const completion_context& context) { return context.servers; }};
}

std::vector<std::string> host_names(const completion_context& /*context*/) {
  std::vector<std::string> names{"all"};
  for (const auto& host : configuration::all_hosts()) names.emplace_back(host.name);
  return names;
}

std::vector<std::string> split_at_commas(const std::vector<std::string>& values) {
  std::vector<std::string> parts;
  for (const auto& value : values) {
    std::istringstream stream{value};
    for (std::string part; std::getline(stream, part, ',');)
      if (const auto word = protocol::trim(part); !word.empty()) parts.emplace_back(word);
  }
  return parts;
}

parameter timeout_option() {
  return {"--timeout", "MS", "Give up after this long, start-up included"};
}

std::vector<parameter> with_inline_server(std::vector<parameter> parameters) {
  parameters.insert(
      parameters.end(),
      {{"--url", "URL", "Use this remote server, and no configuration; leave out SERVER"},
       {"--header", "'NAME: VALUE'", "With --url: send this header", arity::repeated},
       {"--stdio", "'COMMAND'", "The same for a local server"}});
  return parameters;
}

bool command::takes_inline_server() const {
  return std::ranges::count(parameters, "--url", &parameter::name) > 0;
}

bool invocation::has_inline_server() const {
  // The `--stdio` of `serve` has another meaning.
  return command != nullptr && command->takes_inline_server() && (has("--url") || has("--stdio"));
}

result<std::uint64_t> invocation::number(std::string_view name) const {
  const auto text = value(name);
  // `calls` shows its ids with this mark.
  const auto* start = text.data() + (text.starts_with('#') ? 1 : 0);
  std::uint64_t parsed = 0;
  const auto [end, failure] = std::from_chars(start, text.data() + text.size(), parsed);
  if (failure == std::errc{} && end == text.data() + text.size()) return parsed;
  return usage_error(std::string{name} + " takes a whole number, not " + in_quotes(text));
}

parameter share_option() {
  return {.name = "--share",
          .placeholder = "MODE",
          .help = "Who shares a server's process: auto, project, global or session",
          .choices = {"auto", "project", "global", "session"}};
}

result<void> require_choice(std::string_view subject, const std::string& value,
                            const std::vector<std::string>& choices) {
  if (std::ranges::count(choices, value) > 0) return {};
  return usage_error(std::string{subject} + " takes " + join(choices, ", ") + ", not " +
                     in_quotes(value) + protocol::suggestion(value, choices));
}

std::string in_quotes(std::string_view name) {
  return '"' + protocol::escape_line(name) + '"';
}

}  // namespace troupe::cli
