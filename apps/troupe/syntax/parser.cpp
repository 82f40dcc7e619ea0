#include "apps/troupe/syntax/parser.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "apps/troupe/syntax/help.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using word_list = std::vector<std::string>;

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-';
}

error unknown_option(const std::string& word, const command* target, command_source where) {
  const auto name = word.substr(0, word.find('='));
  word_list names;
  for (const auto& option : options_of(target, command_source::command_line))
    names.push_back(option.name);
  if (where == command_source::shell && std::count(names.begin(), names.end(), name) > 0)
    return usage_error(name + " works only on the command line");
  return usage_error("unknown option " + in_quotes(name) + protocol::suggestion(name, names));
}

/// Takes the options out of `words` and returns the rest. With `up_to_operand`, everything from
/// the first operand on is left alone.
result<word_list> read_options(const word_list& words, bool up_to_operand, command_source where,
                               invocation& into) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.prefix_command(up_to_operand);
  const auto options = options_of(into.command, where);
  for (const auto& option : options) {
    if (option.placeholder.empty()) {
      const auto short_form = option.letter != 0 ? std::string{'-', option.letter, ','} : "";
      app.add_flag(short_form + option.name)->disable_flag_override();
    } else {
      app.add_option(option.name)->type_name(option.placeholder)->take_all();
    }
  }
  try {
    app.parse(word_list{words.rbegin(), words.rend()});
  } catch (const CLI::ParseError& failure) {
    return usage_error(protocol::escape_line(failure.what()));
  }
  for (const auto& option : options) {
    for (const auto& value : app.get_option(option.name)->results()) {
      auto& values = into.given[option.name];
      if (!values.empty() && !option.placeholder.empty() && option.arity != arity::repeated)
        return usage_error(option.name + " is given twice");
      values.push_back(value);
    }
  }
  return app.remaining();
}

result<void> read_operands(const word_list& words, command_source where, invocation& into) {
  const auto& target = *into.command;
  const auto with_usage = [&](const std::string& problem) {
    return usage_error(problem + "\nusage: " + usage_line(target, where));
  };
  std::size_t position = 0;
  if (target.takes_inline_server() && into.has("--header") && !into.has("--url"))
    return usage_error("--header goes with --url");
  if (into.has_inline_server() && where == command_source::shell)
    return usage_error("--url and --stdio work only on the command line");
  if (const auto* first = operand_at(target, 0); into.has_inline_server() && first != nullptr) {
    into.given[first->name] = {inline_server_name};
    ++position;
  }
  for (const auto& word : words) {
    if (!into.options_ended && looks_like_option(word)) {
      if (word != "--") return with_usage(unknown_option(word, &target, where).message);
      into.options_ended = true;
    } else if (const auto* operand = operand_at(target, position++)) {
      into.given[operand->name].push_back(word);
    } else {
      return with_usage("unexpected " + in_quotes(word));
    }
  }
  if (into.has("--help") || into.has("--version")) return {};
  for (const auto& each : target.parameters)
    if (each.is_required() && !into.has(each.name))
      return with_usage(each.name + " is missing" +
                        (each.name == "ACTION" ? ": " + each.help : ""));
  for (const auto& each : target.parameters) {
    if (each.choices.empty() || !into.has(each.name)) continue;
    const auto& subject = each.is_option() ? each.name : target.name;
    if (auto valid = require_choice(subject, into.value(each.name), each.choices); !valid)
      return valid;
  }
  return {};
}

}  // namespace

result<invocation> parse(const word_list& words, command_source where) {
  invocation parsed;
  const auto rest = read_options(words, true, where, parsed);
  if (!rest) return rest.error();
  if (rest->empty()) return parsed;

  const auto& name = rest->front();
  if (looks_like_option(name)) return unknown_option(name, nullptr, where);
  parsed.command = find_command(name);
  if (parsed.command == nullptr || parsed.command->only_in.value_or(where) != where)
    return unknown_command(name, where);

  const auto operands = read_options({rest->begin() + 1, rest->end()}, false, where, parsed);
  if (!operands) return operands.error();
  if (const auto read = read_operands(*operands, where, parsed); !read) return read.error();
  return parsed;
}

bool asks_for_json(const word_list& words) {
  const auto options_end = std::find(words.begin(), words.end(), "--");
  return std::find(words.begin(), options_end, "--json") != options_end;
}

error unknown_command(const std::string& name, command_source where) {
  const bool in_shell = where == command_source::shell;
  if (find_command(name) != nullptr)
    return usage_error(in_quotes(name) + " works only " +
                       (in_shell ? "on the command line" : "inside `troupe shell`"));
  auto advice = protocol::suggestion(name == "quit" ? "exit" : name, command_names(where));
  if (advice.empty()) advice = in_shell ? "; `help` lists them" : "; `troupe help` lists them";
  return usage_error("unknown command " + in_quotes(name) + advice);
}

}  // namespace troupe::cli
