#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/trust_review.hpp"

namespace troupe::cli::commands {
namespace {

result<void> get_consent(command_context& current, const std::string& review,
                         const std::string& question, bool given) {
  auto& screen = current.screen;
  const bool asking = !given && current.is_interactive();
  // A person who is asked must see the review, even if stdout is redirected.
  if (asking || current.json)
    screen.note(review);
  else
    screen.print(review);
  return given ? result<void>{} : current.require_consent(question, "nothing was trusted");
}

void mention_remaining_distrust(command_context& current, const configured_servers& known,
                                bool folder_waits) {
  if (folder_waits)
    current.screen.note("The folder is still not trusted; that takes `troupe trust --folder`.\n");
  for (const auto& each : known.selected())
    if (known.is_name_reserved(each.entry))
      current.screen.note("Your own " + in_quotes(each.entry.name) +
                          " still waits; to use it here, give its name to `troupe trust`.\n");
}

result<trust_review> review_of(command_context& current, const configured_servers& known,
                               const invocation& line) {
  auto& screen = current.screen;
  // Nobody reads the review of a bare `trust --yes`, so that trusts the project's entries but not
  // its folder.
  const bool is_unread = !line.has("SERVER") && line.has("--yes") && !line.has("--folder");
  auto review =
      review_trust(known, {line.values("SERVER"), line.has("--folder"), is_unread},
                   screen.out_style().terminal && !current.json ? screen.err_style() : style{});
  if (!review) return review;
  for (const auto& each : review->warnings) screen.warn(each);
  if (is_unread) mention_remaining_distrust(current, known, review->leaves_folder_out);
  return review;
}

result<int> run_trust(command_context& current, const invocation& line) {
  const auto known = configured_servers::read(current);
  if (known && line.has("--revoke")) return revoke_trust(current, *known, line);
  const auto review = known ? review_of(current, *known, line) : known.error();
  if (!review) return review.error();
  if (!review->grants.empty()) {
    const auto question = review->has_folder ? "Trust " + review->subject() + '?'
                                             : "Let " + review->subject() + " run this, as you?";
    auto done = get_consent(current, review->text, question, line.has("--yes"));
    if (done) done = current.await(current.host().trust(review->grants), "saving trust");
    // Trust also covers the repository's other worktrees.
    if (done) done = current.daemon.reload_relays();
    if (!done) return done.error();
  }
  auto& screen = current.screen;
  if (current.json)
    screen.print_json(R"({"trusted":[)" + join(review->servers, ",") +
                      (review->has_folder ? R"(],"folder":true})" : "]}"));
  else if (review->grants.empty())
    screen.print("No entry of this project is waiting to be trusted.\n");
  else
    screen.print("Trusted " + review->subject() +
                 (review->has_folder ? ".\n" : ". Trust lapses when an entry changes.\n"));
  return 0;
}

}  // namespace

command trust() {
  return {.name = "trust",
          .summary = "Review the project's servers, and allow them to run",
          .details =
              "Entries in .mcp.json and .troupe/mcp.json start nothing until they are trusted.\n"
              "This shows what each would run, secrets included, and asks. It also offers to\n"
              "trust the folder if one of your own servers, or OpenCode, would take code from it.\n"
              "With --yes, that takes --folder or the name of such a server.",
          .parameters = {server_operand("Review only these", arity::repeated),
                         {.name = "--folder", .help = "Trust the code and settings in the folder"},
                         {.name = "--revoke", .help = "End the trust, of all or of what is named"},
                         {.name = "--yes", .help = "Trust without asking"}},
          .run = run_trust};
}

}  // namespace troupe::cli::commands
