#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/checkpoints.hpp"
#include "apps/troupe/chat/watching/formatting.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"
#include "transports/os/background_program.hpp"
#include "transports/os/descriptor_limit.hpp"

namespace troupe::cli::chat_actions {
namespace {

using table = std::vector<std::vector<std::string>>;

/// The first row is the heading. Only the last column is cut to fit.
std::string in_table(table rows, const style& look) {
  std::vector<std::size_t> widths(rows.front().size());
  for (auto& row : rows)
    for (std::size_t at = 0; at < row.size(); ++at) {
      row[at] = protocol::escape_line(row[at]);
      widths[at] = std::max(widths[at], display_width(row[at]) + 2);
    }
  std::string out;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t at = 0; at + 1 < row.size(); ++at) line += pad(row[at], widths[at]);
    const auto used = display_width(line);
    line += fit(row.back(), std::max(look.columns, used + 10) - used);
    out.append(out.empty() ? look.bold(line) : line).append("\n");
  }
  return out;
}

std::string age_of(milliseconds moment) {
  using std::chrono::minutes;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const auto age = std::chrono::floor<minutes>(now - moment).count();
  if (age < 1) return "now";
  if (age < 60) return std::to_string(age) + " min ago";
  if (age < 48 * 60) return std::to_string(age / 60) + " h ago";
  return std::to_string(age / 60 / 24) + " d ago";
}

std::string cost_of(const chat_info& chat) {
  if (chat.cost_known) return dollars(chat.cost_usd);
  return chat.cost_usd > 0 ? dollars(chat.cost_usd) + '+' : "?";
}

/// Returns enough of the chat's id to identify it.
std::string short_id(const std::string& id, const std::vector<chat_info>& all) {
  const auto start = id.substr(0, 8);
  const auto alike = [&](const chat_info& each) { return each.id.starts_with(start); };
  return std::ranges::count_if(all, alike) > 1 ? id : start;
}

/// Runs `step` on the chat that the operand names.
template <class Step>
result<int> with_chat(const action_context& context, Step step) {
  const auto all = context.connect();
  if (!all) return all.error();
  const auto found = context.open(*all, context.operands.front());
  return found ? step(*all, *found) : found.error();
}

}  // namespace

result<int> print_chat(const action_context& context, const chat& which) {
  auto& screen = context.current.screen;
  if (!context.current.json) {
    screen.print(protocol::escape_line(which.id()) + '\n');
    return 0;
  }
  const auto info = context.await(which.info());
  if (!info) return info.error();
  screen.print_json(protocol::write_chat_info(*info));
  return 0;
}

result<int> list(const action_context& context) {
  const auto all = context.connect();
  if (!all) return all.error();
  const auto known = context.await(all->search(join(context.operands, " ")), "reading the chats");
  if (!known) return known.error();
  auto& screen = context.current.screen;
  if (context.current.json) {
    screen.print_json(protocol::write_chats(*known));
  } else if (known->empty()) {
    screen.note(context.operands.empty() ? "There are no chats. `troupe chat` starts one.\n"
                                         : "No chat has those words.\n");
  } else {
    table rows{{"ID", "STATE", "ENGINE", "TURNS", "COST", "ACTIVE", "PROJECT", "TITLE"}};
    for (const auto& each : *known)
      rows.push_back({short_id(each.id, *known), std::string{protocol::name_of(each.state)},
                      each.options.engine, std::to_string(each.turns), cost_of(each),
                      age_of(each.updated),
                      each.project_dir.substr(each.project_dir.rfind('/') + 1), each.title});
    screen.print(in_table(std::move(rows), screen.out_style()));
  }
  return 0;
}

result<int> cancel(const action_context& context) {
  return with_chat(context, [&](const chats&, const chat& which) -> result<int> {
    const auto before = context.await(which.info());
    if (!before) return before.error();
    if (const auto done = context.await(which.cancel(), "cancelling"); !done) return done.error();
    if (context.current.json) return print_chat(context, which);
    const bool was_idle = before->state == chat_state::idle && before->queued == 0;
    context.current.screen.print((was_idle ? "No turn is running in chat " : "Cancelled chat ") +
                                 which.id() + ".\n");
    return 0;
  });
}

result<int> fork(const action_context& context) {
  return with_chat(context, [&](const chats&, const chat& which) {
    const auto copy = context.await(which.fork(), "forking");
    return copy ? print_chat(context, *copy) : copy.error();
  });
}

result<int> remove(const action_context& context) {
  return with_chat(context, [&](const chats& all, const chat& which) -> result<int> {
    if (const auto done = context.await(all.remove(which.id()), "removing"); !done)
      return done.error();
    if (context.current.json)
      context.current.screen.print_json(
          protocol::object_writer{}.string("removed", which.id()).str());
    else
      context.current.screen.print("Removed chat " + which.id() + ".\n");
    return 0;
  });
}

result<int> rename(const action_context& context) {
  return with_chat(context, [&](const chats&, const chat& which) -> result<int> {
    const auto title = join(std::span{context.operands}.subspan(1), " ");
    const auto info = context.await(which.configure({.title = title}), "renaming");
    if (!info) return info.error();
    return context.current.succeed(protocol::write_chat_info(*info),
                                   "Renamed chat " + which.id() + ".\n");
  });
}

result<int> checkpoints(const action_context& context) {
  return with_chat(
      context, [&](const chats&, const chat& which) { return show_checkpoints(context, which); });
}

result<int> diff(const action_context& context) {
  return with_chat(context, [&](const chats&, const chat& which) {
    return show_diff(context, which, context.operands.size() > 1 ? context.operands[1] : "");
  });
}

result<int> restore(const action_context& context) {
  const auto& line = context.line;
  if (line.has("--files") && line.has("--conversation"))
    return usage_error("give --files or --conversation, or neither for both");
  const restore_options options{.part = line.has("--files")          ? restore_part::files
                                        : line.has("--conversation") ? restore_part::conversation
                                                                     : restore_part::both,
                                .preview = line.has("--dry-run"),
                                .force = line.has("--force")};
  return with_chat(context, [&](const chats&, const chat& which) {
    return restore_chat(context, which, context.operands[1], options,
                        line.has("--yes") || line.has("--force"));
  });
}

result<int> rules(const action_context& context) {
  const auto all = context.connect();
  if (!all) return all.error();
  const auto known = context.await(all->rules(), "reading the rules");
  if (!known) return known.error();
  table rows{{"RULE", "TOOL", "ALLOWS"}};
  for (const auto& each : *known)
    rows.push_back({std::to_string(each.number), each.tool,
                    each.input.empty() ? "any input" : std::string{each.input.text()}});
  return context.current.succeed(
      protocol::write_rules(*known),
      known->empty() ? "This project has no rules. The answer `always project` makes one.\n"
                     : in_table(std::move(rows), context.current.screen.out_style()));
}

result<int> forget(const action_context& context) {
  const auto& word = context.operands.front();
  std::uint64_t number = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), number).ptr !=
      word.data() + word.size())
    return usage_error(in_quotes(word) + " is not a rule's number; `troupe chat rules` shows them");
  const auto all = context.connect();
  if (!all) return all.error();
  if (const auto done = context.await(all->forget_rule(number)); !done) return done.error();
  return context.current.succeed("{}", "Forgot rule " + word + ".\n");
}

result<int> models(const action_context& context) {
  const auto all = context.connect();
  if (!all) return all.error();
  const auto known = context.await(all->models(context.options()), "asking the engine");
  if (!known) return known.error();
  auto& screen = context.current.screen;
  table rows{{"MODEL", "NAME"}};
  for (const auto& each : *known) rows.push_back({each.id, each.name});
  if (context.current.json)
    screen.print_json(protocol::write_models(*known));
  else if (known->empty())
    screen.note("The engine offers no models. `troupe chat login` may give it some.\n");
  else
    screen.print(in_table(std::move(rows), screen.out_style()));
  return 0;
}

/// Replaces this process with the engine's own login, which needs the terminal to itself.
result<int> login(const action_context& context) {
  auto command = [&]() -> result<login_command> {
    const auto all = context.connect();
    return all ? context.await(all->login(context.options()), "preparing the login") : all.error();
  }();
  if (!command) return command.error();
  context.current.close();
  auto& words = command->arguments;
  const auto pointers = transports::argv_of(words);
  for (const auto& [name, value] : command->env) setenv(name.c_str(), value.c_str(), 1);
  std::signal(SIGPIPE, SIG_DFL);
  transports::give_original_limit_to(0);
  if (command->working_dir.empty() || chdir(command->working_dir.c_str()) == 0)
    execvp(words.at(0).c_str(), pointers.data());
  return error{errc::unreachable,
               "cannot run " + in_quotes(words.front()) + ": " + std::strerror(errno)};
}

}  // namespace troupe::cli::chat_actions
