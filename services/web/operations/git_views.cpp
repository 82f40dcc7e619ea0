// What the Git panel shows. Paths are relative to the top of the repository.

#include <filesystem>

#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "protocol/web/path_text.hpp"
#include "services/web/files/viewer_filter.hpp"
#include "services/web/git/git_repository.hpp"
#include "services/web/operations/operations.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_listed_changes = 2000;

/// The project's folder within the repository: empty, or with a slash at its end.
std::string project_prefix(const git_repository& git, const page_request& asked) {
  const std::string below =
      std::filesystem::canonical(asked.project.path).lexically_relative(git.top());
  return below == "." ? "" : below + '/';
}

bool is_listed_for(const web_context& web, const page_request& asked, std::string_view prefix,
                   std::string_view path) {
  return asked.who.rank > role::viewer ||
         (path.starts_with(prefix) &&
          !is_private(web, {asked.project.path, std::string{path.substr(prefix.size())}}));
}

/// A JSON array of objects, from lines whose fields end in NUL and have those names.
std::string write_git_rows(std::string_view output, const std::vector<const char*>& names) {
  return protocol::array_of(split_records(output, '\n'), [&](std::string_view line) {
    auto fields = split_records(line);
    fields.resize(names.size());
    protocol::object_writer row;
    for (std::size_t at = 0; at < names.size(); ++at)
      row.string(names[at], path_as_text(fields[at]));
    return row.str();
  });
}

void give_git_status(web_context& web, const request_ptr& asked) {
  const git_repository git{web, asked, git_repository::use::read};
  if (!git.exists()) return asked->reply("null");
  web.watch_folder(git.git_dir());
  auto status = git.status();
  const auto prefix = project_prefix(git, *asked);
  std::erase_if(status.files,
                [&](const auto& file) { return !is_listed_for(web, *asked, prefix, file.path); });
  const auto count = status.files.size();
  status.files.resize(std::min(count, most_listed_changes));
  const auto write_file = [](const git_status::file& file) {
    return protocol::object_writer{}
        .string("path", path_as_text(file.path))
        .string("staged", file.staged)
        .string("unstaged", file.unstaged)
        .str();
  };
  asked->reply(protocol::object_writer{}
                   .string("prefix", path_as_text(prefix))
                   .string("head", status.head)
                   .string("branch", path_as_text(status.branch))
                   .string("upstream", status.upstream)
                   .count("ahead", status.ahead)
                   .count("behind", status.behind)
                   .string("operation", git.unfinished_operation())
                   .raw("files", protocol::array_of(status.files, write_file))
                   .count("count", count)
                   .str());
}

void give_git_diff(web_context& web, const request_ptr& asked) {
  constexpr std::size_t most_bytes = std::size_t{4} << 20;
  const auto text = git_repository{web, asked, git_repository::use::read}.patch_asked();
  if (text.size() > most_bytes)
    refuse(errc::limit, "this diff is larger than " + protocol::describe_bytes(most_bytes));
  const git_patch patch{text};
  const auto write_hunk = [](std::string_view hunk) {
    return protocol::object_writer{}
        .string("id", protocol::sha256_hex(hunk))
        .string("text", hunk)
        .str();
  };
  asked->reply(protocol::object_writer{}
                   .string("header", patch.header)
                   .raw("hunks", protocol::array_of(patch.hunks, write_hunk))
                   .boolean("canBeSplit", patch.can_be_split)
                   .str());
}

void give_git_log(web_context& web, const request_ptr& asked) {
  const git_repository git{web, asked, git_repository::use::read};
  asked->reply(write_git_rows(git.run({"log", "--no-show-signature", "--no-color",
                                       "--encoding=UTF-8", "--format=%H%x00%s%x00%an%x00%at%x00%D",
                                       "--max-count=" + std::to_string(asked->number("count")),
                                       "--ignore-missing", "HEAD", "--"}),
                              {"id", "subject", "author", "time", "refs"}));
}

void give_git_commit(web_context& web, const request_ptr& asked) {
  const git_repository git{web, asked, git_repository::use::read};
  const auto commit = git.name_asked("commit") + "^{commit}";
  const auto show = [&](const char* format, const char* files) {
    return git.run({"show", "--no-show-signature", "--encoding=UTF-8", "-m", "--first-parent",
                    "--no-renames", "-z", format, files, commit, "--"});
  };
  const auto listed = show("--format=", "--name-status");
  const auto fields = split_records(listed);
  const auto prefix = project_prefix(git, *asked);
  std::vector<std::string> files;
  for (std::size_t at = 0; at + 1 < fields.size() && files.size() < most_listed_changes; at += 2)
    if (is_listed_for(web, *asked, prefix, fields[at + 1]))
      files.push_back(protocol::object_writer{}
                          .string("path", path_as_text(fields[at + 1]))
                          .string("change", change_named(fields[at].at(0)))
                          .str());
  const auto message = show("--format=%B", "--no-patch");
  asked->reply(protocol::object_writer{}
                   .string("message", protocol::trim(message.substr(0, message.find('\0'))))
                   .raw("files", protocol::array_of(files, std::identity{}))
                   .str());
}

void give_git_refs(web_context& web, const request_ptr& asked) {
  const git_repository git{web, asked, git_repository::use::read};
  const auto refs = git.run({"for-each-ref", "--count=1000", "--sort=-creatordate",
                             "--format=%(refname)%00%(objectname)%00%(subject)%00%(upstream:track)",
                             "refs/heads", "refs/remotes", "refs/tags"});
  const auto stashes = git.run({"stash", "list", "--no-show-signature", "--format=%H%x00%gs"});
  std::vector<std::string> worktrees;
  for (const auto& path : git.linked_worktrees())
    if (asked->who.may_open(path)) worktrees.push_back(path);
  asked->reply(protocol::object_writer{}
                   .raw("refs", write_git_rows(refs, {"name", "id", "subject", "track"}))
                   .raw("stashes", write_git_rows(stashes, {"id", "subject"}))
                   .raw("worktrees", protocol::array_of(worktrees))
                   .str());
}

}  // namespace

void add_git_view_operations(operation_table& table) {
  table["git.status"] = reading<give_git_status>(role::viewer);
  table["git.diff"] = reading<give_git_diff>(role::viewer);
  table["git.log"] = reading<give_git_log>(role::viewer);
  table["git.show"] = reading<give_git_commit>(role::viewer);
  table["git.refs"] = reading<give_git_refs>(role::viewer);
}

}  // namespace troupe::web
