#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>
#include <troupe/result.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

namespace troupe::cli {

class command_context;
struct command;

/// Where a line was typed.
enum class command_source : std::uint8_t { command_line, shell };

/// What a parameter's `complete` function knows about the line being typed.
struct completion_context {
  std::vector<std::string> servers;
  std::vector<tool> tools;
  /// The command's operands before the word being completed, and that word so far.
  std::vector<std::string> operands;
  std::string word;
  command_source where = command_source::shell;
  /// The running shell, for what is too costly to fetch on every key; otherwise null.
  command_context* shell = nullptr;
};

/// How often a parameter may be given. `rest` is another program's command line, written after
/// `--`.
enum class arity : std::uint8_t { optional, required, repeated, rest };

/// One parameter of a command: an option if its name starts with `--`, and otherwise an operand.
struct parameter {
  std::string name;
  /// How help shows an option's value. An option without one is a flag.
  std::string placeholder;
  std::string help;
  cli::arity arity = arity::optional;
  /// The possible values; the caller keeps those that start with the word.
  std::vector<std::string> (*complete)(const completion_context&) = nullptr;
  /// If not empty, the parser refuses any other value, and completion offers these.
  std::vector<std::string> choices;
  /// An option's short form, as in `-c`.
  char letter = 0;

  bool is_option() const { return name.starts_with("--"); }
  bool is_required() const { return arity == arity::required || arity == arity::rest; }
  bool repeats() const { return arity == arity::repeated || arity == arity::rest; }
};

/// A parsed command line.
struct invocation {
  /// Null if the line has only global options.
  const cli::command* command = nullptr;
  /// By the parameter's name, for those that were given.
  std::map<std::string, std::vector<std::string>, std::less<>> given;
  /// Whether the line has a `--`.
  bool options_ended = false;

  bool has(std::string_view name) const { return given.contains(name); }
  /// Empty if the parameter was not given.
  std::string value(std::string_view name) const;
  std::vector<std::string> values(std::string_view name) const;
  /// A number of milliseconds; zero if the option was not given.
  result<milliseconds> duration(std::string_view name) const;
  /// The value of an option that was given, as a whole number.
  result<std::uint64_t> number(std::string_view name) const;
  /// Whether `--url` or `--stdio` describes the server, in the place of a configuration.
  bool has_inline_server() const;
};

/// What must be ready before a command runs.
enum class needs : std::uint8_t {
  nothing,
  host,          ///< A host on the user's configuration, with no server started.
  watching_host  ///< The same, following changes to the files.
};

/// All that the command line, the shell, help and completion know about a command.
struct command {
  std::string name;
  /// One line. Without it the command is left out of help, completion and suggestions.
  std::string summary;
  std::string details;
  std::vector<parameter> parameters;
  /// Unset for a command that works in both places.
  std::optional<command_source> only_in;
  cli::needs needs = needs::host;
  /// Prints the answer and returns the exit status, or returns an error for the caller to print.
  result<int> (*run)(command_context&, const invocation&) = nullptr;

  bool takes_inline_server() const;
  bool offered_in(command_source where) const {
    return !summary.empty() && only_in.value_or(where) == where;
  }
};

/// Every command, in the order of the help.
const std::vector<command>& all_commands();

/// Null if there is none of that name.
const command* find_command(std::string_view name);

/// The names of the commands on offer.
std::vector<std::string> command_names(command_source where);

/// The options that any command takes.
std::vector<parameter> global_options(command_source where);

/// The options of `target`, which may be null, and the global ones.
std::vector<parameter> options_of(const command* target, command_source where);

/// The parameter that takes the operand at `position`; null if there is none.
const parameter* operand_at(const command& target, std::size_t position);

/// A required operand called `ACTION`, which is one of `choices`.
parameter action_operand(std::vector<std::string> choices);

/// An operand called `SERVER`, with completion.
parameter server_operand(std::string help, arity count);

/// The hosts whose configuration can be read, and `all`.
std::vector<std::string> host_names(const completion_context& context);

/// For an option that takes `A,B` and can be repeated.
std::vector<std::string> split_at_commas(const std::vector<std::string>& values);

/// The `--timeout` of a command that sends one request.
parameter timeout_option();

/// `parameters`, and the options that describe a server on the command line.
std::vector<parameter> with_inline_server(std::vector<parameter> parameters);
/// What such a server is called.
constexpr auto inline_server_name = "server";

/// The `--share` of `attach` and `adopt`.
parameter share_option();

/// A usage error that lists the choices, unless `value` is one of them.
result<void> require_choice(std::string_view subject, const std::string& value,
                            const std::vector<std::string>& choices);

inline error usage_error(std::string message) {
  return {.code = errc::usage, .message = std::move(message)};
}

/// In double quotes, with control characters escaped.
std::string in_quotes(std::string_view name);

}  // namespace troupe::cli
