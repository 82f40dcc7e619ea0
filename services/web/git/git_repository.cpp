#include "services/web/git/git_repository.hpp"

#include <algorithm>
#include <filesystem>

#include "protocol/text/text.hpp"
#include "protocol/web/path_text.hpp"
#include "services/daemon/runtime_access.hpp"
#include "services/web/files/viewer_filter.hpp"
#include "services/web/web_context.hpp"
#include "transports/process/find_program.hpp"

namespace troupe::web {
namespace {

[[noreturn]] void refuse_untrusted(const std::string& because) {
  refuse(errc::untrusted, "Git waits until you trust this folder, because " + because);
}

std::string without_last_line_feed(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

git_repository::git_repository(web_context& web, request_ptr asked, use purpose)
    : web_(web),
      asked_(std::move(asked)),
      purpose_(purpose),
      is_trusted_(services::is_folder_trusted(web.setup.owner, asked_->project.path,
                                              asked_->project.environment)
                      .value()),
      // From the root, no relative entry of the `PATH` leads into the project.
      git_{.command = transports::find_program("git", asked_->project.environment, "/"),
           .cwd = asked_->project.path,
           .environment = asked_->project.environment},
      top_(std::filesystem::canonical(git_.cwd)) {
  if (git_.command.empty()) refuse(errc::config, "Git is not installed, or not on the PATH");
  auto& variables = git_.environment;
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_DIFF_OPTS",
                           "GIT_CONFIG", "GIT_LITERAL_PATHSPECS"})
    variables.erase(name);
  variables["GIT_TERMINAL_PROMPT"] = "0";
  variables["GIT_EDITOR"] = "true";
  if (purpose == use::read) variables["GIT_OPTIONAL_LOCKS"] = "0";
  if (!is_trusted_) variables["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git";

  // Its message is compared, so it must be in English.
  const auto usual = variables;
  variables["LC_ALL"] = "C";
  const auto found =
      try_to_run({"rev-parse", "--is-inside-work-tree", "--show-cdup", "--absolute-git-dir"});
  variables = usual;
  if (found.errors.starts_with("fatal: not a git repository")) return;
  if (!found.has_succeeded) refuse(errc::server_error, found.errors + "Git " + found.cause);
  constexpr std::string_view inside = "true\n";
  if (!found.output.starts_with(inside)) refuse(errc::usage, "this repository has no working tree");
  const auto end = found.output.find('\n', inside.size());
  top_ = std::filesystem::canonical(top_ + '/' +
                                    found.output.substr(inside.size(), end - inside.size()));
  git_.cwd = top_;
  git_dir_ = without_last_line_feed(found.output.substr(end + 1));
  if (!is_trusted_) check_untrusted_settings();
  if (!is_trusted_ && purpose == use::change) check_untrusted_change();
  if (is_trusted_) return;
  git_.args = {"-c", "core.hooksPath=/dev/null",      "-c", "submodule.recurse=false",
               "-c", "fetch.recurseSubmodules=false", "-c", "diff.submodule=short",
               "-c", "diff.ignoreSubmodules=dirty"};
}

void git_repository::check_untrusted_settings() const {
  const auto listed = run({"config", "--list", "-z", "--show-scope", "--name-only"});
  const auto fields = split_records(listed);
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2)
    if ((fields[at] == "local" || fields[at] == "worktree") &&
        !is_harmless_git_setting(fields[at + 1]))
      refuse_untrusted("its configuration sets " + protocol::escape_line(fields[at + 1]));
}

/// A commit that passed over the user's hooks without a word would be wrong too.
void git_repository::check_untrusted_change() const {
  if (const auto operation = unfinished_operation();
      (!operation.empty() && operation != "merge") ||
      std::filesystem::exists(git_dir_ + "/sequencer"))
    refuse_untrusted("it is in the middle of a rebase or the like, whose steps could run programs");
  const auto hooks = std::filesystem::path{top_} /
                     without_last_line_feed(run({"rev-parse", "--git-path", "hooks"}));
  std::error_code missing;
  for (const auto& hook : std::filesystem::directory_iterator{hooks, missing})
    if (hook.path().extension() != ".sample")
      refuse_untrusted("it has the hook " + protocol::escape_line(hook.path().filename().string()));
  const auto index = run({"-c", "core.hooksPath=/dev/null", "ls-files", "--stage", "-z"});
  if (std::ranges::any_of(split_records(index),
                          [](auto entry) { return entry.starts_with("160000"); }))
    refuse_untrusted("it has submodules, whose configuration could run programs");
}

void git_repository::require_trust(const std::string& because) const {
  if (!is_trusted_) refuse_untrusted(because);
}

program_outcome git_repository::try_to_run(const words& arguments, std::string input) const {
  transports::child_spec child{git_, std::chrono::milliseconds{200}};
  child.args.insert(child.args.end(), arguments.begin(), arguments.end());
  // Such as gpg-agent, and Git's own maintenance.
  child.spares_daemons = true;
  using enum page_request::cancellation;
  return run_program(web_, asked_, std::move(child), std::move(input),
                     purpose_ == use::read ? also_by_leaving : only_if_asked);
}

std::string git_repository::run(const words& arguments, std::string input) const {
  constexpr std::size_t most_shown_bytes = 16384;
  auto ended = try_to_run(arguments, std::move(input));
  if (ended.has_succeeded) return std::move(ended.output);
  if (!is_trusted_ && ended.errors.find("transport 'file' not allowed") != std::string::npos)
    refuse_untrusted("its remote is a local folder, whose hooks would run");
  const auto said = ended.output + ended.errors;
  const auto last = protocol::trim(
      std::string_view{said}.substr(said.size() - std::min(said.size(), most_shown_bytes)));
  refuse(errc::server_error, "Git " + ended.cause + ":\n" + protocol::escape_text(last));
}

void git_repository::run_on(words arguments, const std::vector<confined_path>& paths) const {
  // Without a path, these commands would act on everything.
  if (paths.empty()) return;
  std::string pathspecs;
  for (const auto& path : paths) pathspecs += ":(literal)" + path.relative + '\0';
  arguments.insert(arguments.end(), {"--pathspec-from-file=-", "--pathspec-file-nul"});
  run(arguments, std::move(pathspecs));
}

git_status git_repository::status() const {
  words arguments{"status", "--porcelain=v2", "--branch",
                  "-z",     "--no-renames",   "--untracked-files=all"};
  if (!is_trusted_) arguments.emplace_back("--ignore-submodules=dirty");
  return read_git_status(run(arguments));
}

std::string git_repository::unfinished_operation() const {
  for (const auto& [file, name] : {std::pair{"/rebase-merge", "rebase"},
                                   {"/rebase-apply", "rebase"},
                                   {"/MERGE_HEAD", "merge"},
                                   {"/CHERRY_PICK_HEAD", "cherry-pick"},
                                   {"/REVERT_HEAD", "revert"}})
    if (std::filesystem::exists(git_dir_ + file)) return name;
  return {};
}

std::vector<std::string> git_repository::linked_worktrees() const {
  constexpr std::string_view label = "worktree ";
  const auto listed = run({"worktree", "list", "--porcelain"});
  std::vector<std::string> paths;
  for (const auto line : split_records(listed, '\n'))
    if (line.starts_with(label)) paths.emplace_back(line.substr(label.size()));
  if (!paths.empty()) paths.erase(paths.begin());
  return paths;
}

confined_path git_repository::path_named(const std::string& text) const {
  auto relative = path_from_text(text);
  // Git names a repository within this one as a folder.
  if (relative.ends_with('/')) relative.pop_back();
  auto path = confine(top_, relative, last_link::keep);
  if (path.relative != relative)
    refuse(errc::usage, '"' + protocol::escape_line(relative) + "\" lies behind a symbolic link");
  if (asked_->who.rank > role::viewer) return path;
  const auto in_project = std::filesystem::path{path.absolute()}.lexically_relative(
      std::filesystem::canonical(asked_->project.path));
  viewer_filter{web_, asked_}.require_visible(
      confine(asked_->project.path, in_project, last_link::keep));
  return path;
}

std::string git_repository::patch_asked() const {
  const auto path = path_named(asked_->text("path")).relative;
  words arguments{"-c", "diff.suppressBlankEmpty=false", "diff"};
  if (!asked_->text("commit").empty())
    arguments = {"show", "--format=",      "--no-show-signature",
                 "-m",   "--first-parent", name_asked("commit") + "^{commit}"};
  if (asked_->flag("isStaged")) arguments.emplace_back("--cached");
  arguments.insert(arguments.end(), {"--no-ext-diff", "--no-textconv", "--no-color", "--no-renames",
                                     "--unified=3", "--src-prefix=a/", "--dst-prefix=b/"});
  if (!is_trusted_) arguments.emplace_back("--ignore-submodules=dirty");
  if (asked_->flag("isUntracked")) {
    if (std::filesystem::is_directory(top_ + '/' + path)) return {};
    // Its exit status says only whether there is a difference.
    arguments.insert(arguments.end(), {"--no-index", "--", "/dev/null", "./" + path});
    return try_to_run(arguments).output;
  }
  arguments.insert(arguments.end(), {"--", ":(literal)" + path, ":(exclude,literal)" + path + '/'});
  return run(arguments);
}

std::string git_repository::name_asked(std::string_view key) const {
  auto name = path_from_text(asked_->text(key));
  if (name.empty() || name.starts_with('-') || name.starts_with('+') ||
      name.find_first_of(std::string_view{":\0", 2}) != std::string::npos)
    refuse(errc::usage, '"' + protocol::escape_line(name) + "\" is not a name that Git takes");
  return name;
}

}  // namespace troupe::web
