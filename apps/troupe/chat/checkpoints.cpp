#include "apps/troupe/chat/checkpoints.hpp"

#include <algorithm>
#include <sstream>

#include "apps/troupe/chat/watching/formatting.hpp"
#include "apps/troupe/output/table.hpp"
#include "protocol/chat/checkpoints/records.hpp"
#include "protocol/chat/checkpoints/text_diff.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::chat_actions {
namespace {

std::string state_name(std::uint64_t turn) {
  return turn == 0 ? "the start of the chat" : "turn " + std::to_string(turn);
}

std::string skipped_lines(const std::string& heading, const std::vector<skipped_path>& skipped) {
  constexpr std::size_t most_shown = 20;
  std::string out = skipped.empty() ? "" : heading + ":\n";
  for (std::size_t at = 0; at < std::min(skipped.size(), most_shown); ++at)
    out.append("  ")
        .append(protocol::quoted_path(skipped[at].path))
        .append(": ")
        .append(protocol::escape_line(skipped[at].reason)) += '\n';
  if (skipped.size() > most_shown)
    out += "  and " + std::to_string(skipped.size() - most_shown) + " more; --json has all\n";
  return out;
}

std::string plan_lines(const restore_plan& plan, const style& look) {
  constexpr std::array verbs{"create", "change", "delete"};
  std::string out;
  for (const auto& change : plan.changes) {
    const auto* verb = verbs.at(static_cast<std::size_t>(change.kind));
    out.append("  ").append(change.kind == change_kind::deleted ? look.red(verb)
                                                                : look.green(verb));
    out.append(" ").append(protocol::quoted_path(change.path));
    if (!change.conflict.empty()) out += look.yellow("  conflict: " + change.conflict);
    out += '\n';
  }
  out += skipped_lines("These stay as they are", plan.skipped);
  for (const auto& gap : plan.missing) out += look.yellow("Unknown changes: " + gap + '.') + '\n';
  return out;
}

std::string problem_note(const std::string& problem) {
  return problem.empty() ? "" : " (" + problem + ')';
}

/// `news` is the part of the outcome that no preview has shown. The status is 1 if a file could not
/// be restored.
result<int> report(const action_context& context, const chat& which, const restore_plan& done,
                   const restore_plan& news) {
  auto text = plan_lines(news, context.current.screen.out_style());
  if (done.number == 0)
    text += "The chat is at " + state_name(done.turn) + ".\n";
  else
    text += "Restored " + state_name(done.turn) + ". To undo that: /redo, or troupe chat restore " +
            which.id().substr(0, 8) + " r" + std::to_string(done.number) + '\n';
  context.current.succeed(protocol::write_restore_plan(done).text(), text);
  return done.is_complete ? 0 : 1;
}

}  // namespace

result<int> show_checkpoints(const action_context& context, const chat& which) {
  const auto all = context.await(which.checkpoints(), "reading the checkpoints");
  if (!all) return all.error();
  const auto mark = [&](std::uint64_t turn) {
    return (turn == all->head ? "* " : "  ") + std::to_string(turn);
  };
  std::vector<std::vector<std::string>> rows{{"  TURN", "AFTER", "FILES", "WHAT"},
                                             {mark(0), "", "", "the start of the chat"}};
  auto restore = all->restores.begin();
  for (std::uint64_t count = 0;; ++count) {
    for (; restore != all->restores.end() && restore->turns <= count; ++restore)
      rows.push_back({"  r" + std::to_string(restore->number), std::to_string(restore->from),
                      std::to_string(restore->files),
                      (restore->undoes != 0 ? "undid r" + std::to_string(restore->undoes)
                                            : "restored " + state_name(restore->to)) +
                          problem_note(restore->problem)});
    if (count == all->turns.size()) break;
    const auto& turn = all->turns[count];
    rows.push_back({mark(turn.turn), std::to_string(turn.parent), std::to_string(turn.files),
                    fit(protocol::escape_line(turn.title), 56) + problem_note(turn.problem)});
  }
  return context.current.succeed(protocol::write_checkpoints(*all).text(),
                                 join(aligned_rows(rows), "\n") + '\n' +
                                     skipped_lines("Not in the checkpoints", all->skipped));
}

result<int> show_diff(const action_context& context, const chat& which, const std::string& turn) {
  restore_options named;
  if (!turn.empty() &&
      (!protocol::read_restore_point(turn, named) || named.point != restore_point::after_turn))
    return usage_error(in_quotes(turn) + " is not a turn's number");
  const auto diff = context.await(which.diff(named.number), "comparing");
  if (!diff) return diff.error();
  auto& screen = context.current.screen;
  if (context.current.json) return context.current.succeed(protocol::write_diff(*diff).text(), {});
  const auto look = screen.out_style();
  for (const auto& change : diff->changes) {
    // A patch in a file or a pipe must keep its bytes, so that it can be applied.
    std::string shown = look.terminal ? "" : change.patch;
    std::istringstream patch{look.terminal ? change.patch : ""};
    for (std::string line; std::getline(patch, line);)
      shown.append(painted_diff_line(protocol::escape_text(line), look)) += '\n';
    screen.print(shown);
  }
  if (diff->changes.empty() && diff->missing.empty()) screen.note("No file was changed.\n");
  screen.note(skipped_lines("Changed too, but not shown", diff->skipped));
  for (const auto& gap : diff->missing) screen.warn(gap);
  return 0;
}

result<int> restore_chat(const action_context& context, const chat& which, const std::string& point,
                         restore_options options, bool is_confirmed) {
  auto& current = context.current;
  if (const auto known = protocol::read_restore_point(point, options); !known) return known.error();
  const auto ask = [&] {
    return context.await(which.restore(options), "waiting for the chat, and restoring");
  };
  const bool only_previews = options.preview;
  if (only_previews || !is_confirmed) {
    options.preview = true;
    const auto plan = ask();
    if (!plan) return plan.error();
    const auto* what = options.part == restore_part::files ? "the files"
                       : options.part == restore_part::conversation
                           ? "the conversation"
                           : "the files and the conversation";
    const auto text = std::string{"This takes "} + what + " to " + state_name(plan->turn) + ".\n" +
                      plan_lines(*plan, current.screen.out_style());
    if (only_previews) return current.succeed(protocol::write_restore_plan(*plan).text(), text);
    current.json ? current.screen.note(text) : current.screen.print(text);
    const bool needs_force =
        !plan->missing.empty() || std::ranges::any_of(plan->changes, [](const file_change& change) {
          return !change.conflict.empty();
        });
    const auto agreed = current.require_consent(
        needs_force ? "Restore all the same? The present state is saved first." : "Restore?",
        "nothing was restored");
    if (!agreed) return agreed.error();
    options = {options.point, options.number, options.part, false, needs_force, plan->digest};
    const auto done = ask();
    if (!done) return done.error();
    const auto is_new = [&](const skipped_path& each) {
      return std::ranges::count(plan->skipped, each.path, &skipped_path::path) == 0;
    };
    restore_plan news{.turn = done->turn, .number = done->number};
    std::ranges::copy_if(done->skipped, std::back_inserter(news.skipped), is_new);
    return report(context, which, *done, news);
  }
  const auto done = ask();
  return done ? report(context, which, *done, *done) : done.error();
}

}  // namespace troupe::cli::chat_actions
