#include <algorithm>
#include <utility>

#include "apps/troupe/chat/actions.hpp"
#include "apps/troupe/chat/input.hpp"
#include "apps/troupe/chat/watching/follower.hpp"
#include "apps/troupe/output/failure.hpp"
#include "protocol/chat/records.hpp"
#include "protocol/text/text.hpp"
#include "protocol/text/utf8.hpp"

namespace troupe::cli::chatting {
namespace {

void say_how_to_resume(session& current, const chat& which) {
  const auto look = current.screen.err_style();
  if (look.terminal)
    current.screen.note(look.dim("To go on: troupe chat --resume " + which.id()) + '\n');
}

/// Shows the chat so far, and then takes prompts until the person leaves.
result<int> converse(const order& given, const chat& which, const chat_info& known,
                     std::vector<attachment> files) {
  auto& screen = given.current.screen;
  const auto& model = known.options.model;
  screen.note(screen.err_style().dim(
                  protocol::escape_line("Chat " + which.id() + " with " + known.options.engine +
                                        (model.empty() ? "" : ", " + model) +
                                        ". Ctrl-C cancels a turn, Ctrl-D leaves.")) +
              '\n');
  chat_follower follower{given.current, which, known, 1};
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
  return given.current.loop.interrupted() ? exit_status(errc::cancelled) : 0;
}

result<int> run_turn(const order& given, const chat& which, const chat_info& known,
                     chat_prompt prompt) {
  const bool is_busy = known.state != chat_state::idle;
  chat_follower follower{given.current, which, known, known.turns + (is_busy ? 0 : 1)};
  const auto turn = follower.send(std::move(prompt));
  if (!turn) return turn.error();
  if (is_busy) given.current.screen.note("The prompt waits for the turn that is running.\n");
  return follower.follow(*turn);
}

result<int> detach(const order& given, const chat& which, chat_prompt prompt) {
  if (const auto turn = send_prompt(given.current, which, std::move(prompt)); !turn)
    return turn.error();
  auto printed = print_chat(given, which);
  if (const auto look = given.current.screen.err_style(); look.terminal)
    given.current.screen.note(look.dim("To watch it: troupe chat attach " + which.id()) + '\n');
  return printed;
}

/// Without text if there is to be a conversation.
result<chat_prompt> first_prompt(const order& given, bool converses) {
  const auto paths = given.line.values("--file");
  auto files = read_attachments(given.current, paths);
  if (!files) return files.error();
  chat_prompt prompt{join(given.operands, " "), std::move(*files)};
  if (converses) return prompt;
  if (given.operands.empty()) {
    if (given.current.is_interactive()) return usage_error("--detach needs a prompt");
    auto piped = read_input(given.current, "-");
    if (!piped) return piped.error();
    prompt.text = protocol::trim(*piped);
  }
  if (!protocol::is_valid_utf8(prompt.text)) return usage_error("the prompt is not UTF-8 text");
  if (const auto valid = protocol::check_prompt(prompt); !valid) return valid.error();
  return prompt;
}

result<std::string> latest_here(const order& given, const chats& all) {
  const auto known = given.await(all.list(), "reading the chats");
  if (!known) return known.error();
  const auto found = std::ranges::find(*known, given.current.project_dir, &chat_info::project_dir);
  if (found == known->end())
    return error{errc::unknown_chat, "this project has no chat; `troupe chat list` shows all"};
  return found->id;
}

}  // namespace

result<int> talk(const order& given) {
  const bool resumes = given.line.has("--resume");
  const bool detaches = given.line.has("--detach");
  const bool converses = given.operands.empty() && !detaches && given.current.is_interactive();
  auto prompt = first_prompt(given, converses);
  if (!prompt) return prompt.error();
  const auto needs_node = usage_error("in a cluster, only a chat on a --node can be detached");
  const bool leaves_cluster = detaches && given.current.membership;
  if (leaves_cluster && !resumes && !given.line.has("--node")) return needs_node;
  const auto all = given.connect(detaches);
  if (!all) return all.error();
  const auto which = resumes ? given.open(*all, given.line.value("--resume"))
                             : given.await(all->start(given.options()), "starting the chat");
  if (!which) return which.error();
  const auto known = given.await(which->info());
  if (!known) return known.error();
  const auto& kept = known->options;
  if (leaves_cluster && kept.node.empty()) return needs_node;
  for (const auto& [option, value] : {std::pair{"--engine", kept.engine},
                                      {"--model", kept.model},
                                      {"--account", kept.account},
                                      {"--node", kept.node}})
    if (resumes && given.line.has(option) && given.line.value(option) != value)
      return usage_error("a chat keeps the " + std::string{option} + " that it began with" +
                         (value.empty() ? "" : ", here " + in_quotes(value)));

  if (!given.operands.empty() && has_unread_input())
    given.current.screen.warn("stdin is not part of the prompt; `--file -` attaches it");
  if (detaches) return detach(given, *which, std::move(*prompt));
  auto status = converses ? converse(given, *which, *known, std::move(prompt->attachments))
                          : run_turn(given, *which, *known, std::move(*prompt));
  if (!status) return status;
  const auto after = given.await(which->info());
  if (after && after->turns + after->queued == 0 && !resumes)
    given.await(all->remove(which->id()));
  else if (after)
    say_how_to_resume(given.current, *which);
  return status;
}

result<int> attach(const order& given) {
  const auto all = given.connect();
  if (!all) return all.error();
  const auto id = given.operands.empty() ? latest_here(given, *all) : given.operands.front();
  if (!id) return id.error();
  const auto which = given.open(*all, *id);
  if (!which) return which.error();
  const auto known = given.await(which->info());
  if (!known) return known.error();
  if (given.current.is_interactive()) return converse(given, *which, *known, {});
  return chat_follower{given.current, *which, *known, 1}.follow(known->turns + known->queued);
}

}  // namespace troupe::cli::chatting
