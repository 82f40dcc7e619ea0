#include <algorithm>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/output/entries.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "config/policy/engine_code.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli::commands {
namespace {

/// The untrusted entries of these names, or all if there are none.
result<std::vector<server_config>> entries_to_review(command_context& current,
                                                     const configured_servers& known,
                                                     const std::vector<std::string>& names) {
  for (const auto& name : names)
    if (const auto entry = known.in_effect(name); !entry) return entry.error();
  std::vector<server_config> chosen;
  for (auto& each : known.untrusted()) {
    if (!names.empty() && std::ranges::count(names, each.name) == 0) continue;
    if (each.problem.empty()) {
      chosen.push_back(std::move(each));
      continue;
    }
    // It would never start, but it would still take the place of an entry that does.
    const auto complaint = "server " + in_quotes(each.name) + " cannot be trusted: " + each.problem;
    if (!names.empty()) return error{.code = errc::config, .message = complaint};
    current.screen.warn(complaint);
  }
  return chosen;
}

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

/// What `troupe trust` shows, and what it trusts if the user agrees.
struct trust_review {
  std::string text;
  /// For `host::trust`.
  std::vector<server_config> grants;
  /// The servers that were shown, in JSON.
  std::vector<std::string> servers;
  bool has_folder = false;

  void show(const server_config& entry, const trust_status& known, const style& theme) {
    text += entry_text(entry, known, theme) + '\n';
    servers.push_back(entry_json(entry, {.shadows = known.shadows}));
  }

  std::string subject() const {
    if (servers.empty()) return "the folder";
    return counted(servers.size(), "server") + (has_folder ? " and the folder" : "");
  }
};

/// Adds those of the user's own entries that need the folder's trust, or whose name the project
/// holds.
void review_own_entries(const configured_servers& known, const std::vector<std::string>& names,
                        const style& theme, trust_review& review) {
  for (const auto& each : known.selected()) {
    const auto& entry = each.entry;
    if (entry.from_project || each.distrust.empty() ||
        (!names.empty() && std::ranges::count(names, entry.name) == 0))
      continue;
    review.show(configuration::masked(entry), known.trust_status_of(entry), theme);
    if (known.is_name_reserved(entry)) review.grants.push_back({.name = entry.name});
    review.has_folder = review.has_folder || !known.code_needed_by(entry).empty();
  }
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
  const auto& screen = current.screen;
  const auto theme = screen.out_style().terminal && !current.json ? screen.err_style() : style{};
  const auto names = line.values("SERVER");
  trust_review review{.has_folder = line.has("--folder")};
  trust_review of_the_project;
  if (!review.has_folder || !names.empty()) {
    auto chosen = entries_to_review(current, known, names);
    if (!chosen) return chosen.error();
    for (const auto& each : *chosen) review.show(each, known.trust_status_of(each), theme);
    review.grants = std::move(*chosen);
    of_the_project = review;
    review_own_entries(known, names, theme, review);
  }
  std::vector<std::string> engine_code;
  if (names.empty() && !known.trusts_folder())
    engine_code = configuration::engine_code_in(current.project_dir, current.environment);
  review.has_folder = review.has_folder || !engine_code.empty();
  // Nobody reads the review of a bare `trust --yes`, so that trusts the project's entries but not
  // its folder.
  if (names.empty() && line.has("--yes") && !line.has("--folder")) {
    mention_remaining_distrust(current, known, review.has_folder);
    return of_the_project;
  }
  if (review.has_folder) {
    review.grants.emplace_back();
    review.text += theme.bold("the folder " + in_quotes(current.project_dir)) +
                   "\n  Your own servers and chats may then run any code in it or below it, also "
                   "after a pull.\n";
    for (const auto& file : engine_code)
      review.text += "  OpenCode loads code through " + protocol::escape_line(file) + '\n';
    review.text += '\n';
  }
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
