#include <algorithm>
#include <filesystem>
#include <utility>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/input.hpp"
#include "apps/troupe/chat/slash_commands.hpp"
#include "apps/troupe/chat/source.hpp"
#include "apps/troupe/chat/watching/terminal_chat_controller.hpp"
#include "apps/troupe/output/failure.hpp"
#include "config/policy/folder_trust.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::cli::chat_actions {
namespace {

void say_how_to_resume(command_context& current, const chat& which) {
  const auto look = current.screen.err_style();
  if (look.terminal)
    current.screen.note(look.dim("To go on: troupe chat --resume " + which.id()) + '\n');
}

/// Shows the chat so far, and then takes prompts until the person leaves.
result<int> run_interactive(const action_context& context, const chats& all, const chat& which,
                            const chat_info& known, std::vector<attachment> files) {
  auto& screen = context.current.screen;
  const auto& model = known.options.model;
  screen.note(screen.err_style().dim(protocol::escape_line(
                  "Chat " + which.id() + " with " + known.options.engine +
                  (model.empty() ? "" : ", " + model) +
                  ". Ctrl-C cancels a turn, Ctrl-D leaves. /help has more.")) +
              '\n');
  terminal_chat_controller follower{context.current, which, known, 1};
  for (auto turn = known.turns + known.queued;
       screen.out_failure() == 0 && !context.current.leaving;) {
    if (const auto followed = follower.follow(turn, true); !followed) return followed.error();
    const auto text = follower.read_prompt();
    if (!text && (context.current.loop.interrupted() || chat_input_reader::has_hung_up())) break;
    if (text && text->empty()) continue;
    // A command waits for the turn, whose requests must be answered meanwhile. So does Ctrl-D.
    if (!text || is_terminal_command(*text)) {
      if (const auto followed = follower.follow(turn); !followed) return followed.error();
      if (!text) break;
      const auto done = run_slash_command({context, all, which, follower.engine_commands()}, *text);
      if (!done) screen.note(failure_text(done.error(), screen.err_style()));
      context.current.loop.clear_interrupt();
      if (const auto after = context.await(which.info()))
        follower.skip_notices_until(after->last_sequence);
      continue;
    }
    const auto sent = follower.send({*text, files});
    if (!sent) {
      screen.note(failure_text(sent.error(), screen.err_style()));
      continue;
    }
    turn = *sent;
    files.clear();
  }
  return context.current.loop.interrupted() ? exit_status(errc::cancelled) : 0;
}

result<int> run_turn(const action_context& context, const chat& which, const chat_info& known,
                     chat_prompt prompt) {
  const bool is_busy = known.state != chat_state::idle;
  terminal_chat_controller follower{context.current, which, known, known.turns + (is_busy ? 0 : 1)};
  const auto turn = follower.send(std::move(prompt));
  if (!turn) return turn.error();
  if (is_busy) context.current.screen.note("The prompt waits for the turn that is running.\n");
  return follower.follow(*turn);
}

result<int> detach(const action_context& context, const chat& which, chat_prompt prompt) {
  if (const auto turn = send_prompt(context.current, which, std::move(prompt)); !turn)
    return turn.error();
  auto printed = print_chat(context, which);
  if (const auto look = context.current.screen.err_style(); look.terminal)
    context.current.screen.note(look.dim("To watch it: troupe chat attach " + which.id()) + '\n');
  return printed;
}

/// The prompt has no text if the user wants an interactive conversation.
result<chat_prompt> first_prompt(const action_context& context, bool is_interactive_chat) {
  const auto paths = context.line.values("--file");
  auto files = read_attachments(context.current, paths);
  if (!files) return files.error();
  chat_prompt prompt{join(context.operands, " "), std::move(*files)};
  if (is_interactive_chat) return prompt;
  if (context.operands.empty()) {
    if (context.current.is_interactive()) return usage_error("--detach needs a prompt");
    auto piped = read_input(context.current, "-");
    if (!piped) return piped.error();
    prompt.text = protocol::trim(*piped);
  }
  if (!protocol::is_valid_utf8(prompt.text)) return usage_error("the prompt is not UTF-8 text");
  if (const auto valid = protocol::check_prompt(prompt); !valid) return valid.error();
  return prompt;
}

/// Whether a chat of that project can go on from here: from a folder inside it, or from another
/// folder of its repository.
bool is_near(const command_context& current, const std::string& project) {
  const auto top_of = [&](const std::string& folder) {
    return configuration::covering_folders(folder, current.environment).back();
  };
  const auto top = top_of(project);
  std::error_code missing;
  return current.project_dir.starts_with(project + '/') ||
         (top == top_of(current.project_dir) && std::filesystem::exists(top + "/.git", missing));
}

/// Opens a chat. If its project is near this one, the command moves there first, so that the chat
/// keeps its own servers.
result<chat> open_in_its_project(const action_context& context, result<chats>& all,
                                 const std::string& id) {
  auto& current = context.current;
  auto which = context.open(*all, id);
  if (!which) return which;
  const auto known = context.await(which->info());
  if (!known) return known.error();
  const auto& project = known->project_dir;
  if (project == current.project_dir || !known->options.node.empty() || !is_near(current, project))
    return which;
  current.project_dir = current.sources.project_dir = project;
  if (current.daemon.is_joined()) {
    all = open_chats(current, false);
  } else {
    all = error{};
    current.close();
    all = context.connect();
  }
  return all ? context.open(*all, id) : all.error();
}

/// Applies the options that were given with a chat that exists.
result<chat_info> with_given_options(const action_context& context, const chat& which,
                                     chat_info known) {
  const auto& line = context.line;
  const auto given = context.options();
  const auto& kept = known.options;
  for (const auto& [option, value] : {std::pair{"--engine", kept.engine}, {"--node", kept.node}})
    if (line.has(option) && line.value(option) != value)
      return usage_error("a chat keeps the " + std::string{option} + " that it began with" +
                         (value.empty() ? "" : ", here " + in_quotes(value)));
  const auto if_new = [&]<class T>(const char* option, const T& wanted, const T& present) {
    return line.has(option) && wanted != present ? std::optional{wanted} : std::nullopt;
  };
  const chat_changes changes{
      if_new("--model", given.model, kept.model), if_new("--effort", given.effort, kept.effort),
      if_new("--account", given.account, kept.account), if_new("--mode", given.mode, kept.mode)};
  if (!changes.model && !changes.effort && !changes.account && !changes.mode) return known;
  return context.await(which.configure(changes), "waiting for the chat's turn to end");
}

result<std::string> latest_here(const action_context& context, const chats& all) {
  const auto known = context.await(all.list(), "reading the chats");
  if (!known) return known.error();
  auto found = std::ranges::find(*known, context.current.project_dir, &chat_info::project_dir);
  // Of the projects above, only those in this repository count: the home folder is above them all.
  const auto above =
      configuration::covering_folders(context.current.project_dir, context.current.environment);
  if (found == known->end())
    found = std::ranges::find_first_of(*known, above, {}, &chat_info::project_dir);
  if (found == known->end())
    return error{errc::unknown_chat, "this project has no chat; `troupe chat list` shows all"};
  return found->id;
}

}  // namespace

result<int> run_prompt(const action_context& context) {
  const bool continues = context.line.has("--continue");
  if (continues && context.line.has("--resume"))
    return usage_error("give --continue or --resume, not both");
  const bool resumes = continues || context.line.has("--resume");
  const bool detaches = context.line.has("--detach");
  const bool is_interactive_chat =
      context.operands.empty() && !detaches && context.current.is_interactive();
  auto prompt = first_prompt(context, is_interactive_chat);
  if (!prompt) return prompt.error();
  const auto needs_node = usage_error("in a cluster, only a chat on a --node can be detached");
  const bool leaves_cluster = detaches && context.current.membership;
  if (leaves_cluster && !resumes && !context.line.has("--node")) return needs_node;
  auto all = context.connect(detaches);
  if (!all) return all.error();
  const auto id = continues ? latest_here(context, *all) : context.line.value("--resume");
  if (!id) return id.error();
  const auto which = resumes ? open_in_its_project(context, all, *id)
                             : context.await(all->start(context.options()), "starting the chat");
  if (!which) return which.error();
  auto known = context.await(which->info());
  if (known && leaves_cluster && known->options.node.empty()) return needs_node;
  if (known && resumes) known = with_given_options(context, *which, *known);
  if (!known) return known.error();

  if (!context.operands.empty() && has_unread_input())
    context.current.screen.warn("stdin is not part of the prompt; `--file -` attaches it");
  if (detaches) return detach(context, *which, std::move(*prompt));
  auto status = is_interactive_chat
                    ? run_interactive(context, *all, *which, *known, std::move(prompt->attachments))
                    : run_turn(context, *which, *known, std::move(*prompt));
  if (!status) return status;
  const auto after = context.await(which->info());
  if (after && after->turns + after->queued == 0 && !resumes)
    context.await(all->remove(which->id()));
  else if (after)
    say_how_to_resume(context.current, *which);
  return status;
}

result<int> attach(const action_context& context) {
  auto all = context.connect();
  if (!all) return all.error();
  const auto id = context.operands.empty() ? latest_here(context, *all) : context.operands.front();
  if (!id) return id.error();
  const auto which = open_in_its_project(context, all, *id);
  if (!which) return which.error();
  const auto known = context.await(which->info());
  if (!known) return known.error();
  if (context.current.is_interactive()) return run_interactive(context, *all, *which, *known, {});
  return terminal_chat_controller{context.current, *which, *known, 1}.follow(known->turns +
                                                                             known->queued);
}

}  // namespace troupe::cli::chat_actions
