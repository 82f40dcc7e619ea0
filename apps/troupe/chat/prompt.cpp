#include <algorithm>
#include <utility>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/input.hpp"
#include "apps/troupe/chat/watching/follower.hpp"
#include "apps/troupe/output/failure.hpp"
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
result<int> run_interactive(const action_context& context, const chat& which,
                            const chat_info& known, std::vector<attachment> files) {
  auto& screen = context.current.screen;
  const auto& model = known.options.model;
  screen.note(screen.err_style().dim(
                  protocol::escape_line("Chat " + which.id() + " with " + known.options.engine +
                                        (model.empty() ? "" : ", " + model) +
                                        ". Ctrl-C cancels a turn, Ctrl-D leaves.")) +
              '\n');
  chat_follower follower{context.current, which, known, 1};
  for (auto turn = known.turns + known.queued; screen.out_failure() == 0;) {
    if (const auto followed = follower.follow(turn); !followed) return followed.error();
    const auto text = follower.read_prompt();
    if (!text) break;
    if (text->empty()) continue;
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
  chat_follower follower{context.current, which, known, known.turns + (is_busy ? 0 : 1)};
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

result<std::string> latest_here(const action_context& context, const chats& all) {
  const auto known = context.await(all.list(), "reading the chats");
  if (!known) return known.error();
  const auto found =
      std::ranges::find(*known, context.current.project_dir, &chat_info::project_dir);
  if (found == known->end())
    return error{errc::unknown_chat, "this project has no chat; `troupe chat list` shows all"};
  return found->id;
}

}  // namespace

result<int> run_prompt(const action_context& context) {
  const bool resumes = context.line.has("--resume");
  const bool detaches = context.line.has("--detach");
  const bool is_interactive_chat =
      context.operands.empty() && !detaches && context.current.is_interactive();
  auto prompt = first_prompt(context, is_interactive_chat);
  if (!prompt) return prompt.error();
  const auto needs_node = usage_error("in a cluster, only a chat on a --node can be detached");
  const bool leaves_cluster = detaches && context.current.membership;
  if (leaves_cluster && !resumes && !context.line.has("--node")) return needs_node;
  const auto all = context.connect(detaches);
  if (!all) return all.error();
  const auto which = resumes ? context.open(*all, context.line.value("--resume"))
                             : context.await(all->start(context.options()), "starting the chat");
  if (!which) return which.error();
  const auto known = context.await(which->info());
  if (!known) return known.error();
  const auto& kept = known->options;
  if (leaves_cluster && kept.node.empty()) return needs_node;
  for (const auto& [option, value] : {std::pair{"--engine", kept.engine},
                                      {"--model", kept.model},
                                      {"--account", kept.account},
                                      {"--node", kept.node}})
    if (resumes && context.line.has(option) && context.line.value(option) != value)
      return usage_error("a chat keeps the " + std::string{option} + " that it began with" +
                         (value.empty() ? "" : ", here " + in_quotes(value)));

  if (!context.operands.empty() && has_unread_input())
    context.current.screen.warn("stdin is not part of the prompt; `--file -` attaches it");
  if (detaches) return detach(context, *which, std::move(*prompt));
  auto status = is_interactive_chat
                    ? run_interactive(context, *which, *known, std::move(prompt->attachments))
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
  const auto all = context.connect();
  if (!all) return all.error();
  const auto id = context.operands.empty() ? latest_here(context, *all) : context.operands.front();
  if (!id) return id.error();
  const auto which = context.open(*all, *id);
  if (!which) return which.error();
  const auto known = context.await(which->info());
  if (!known) return known.error();
  if (context.current.is_interactive()) return run_interactive(context, *which, *known, {});
  return chat_follower{context.current, *which, *known, 1}.follow(known->turns + known->queued);
}

}  // namespace troupe::cli::chat_actions
