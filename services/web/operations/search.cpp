// Finding a project's files by name or by content, and replacing text in them.

#include <fcntl.h>

#include <algorithm>

#include "protocol/text/digest.hpp"
#include "protocol/web/fuzzy_match.hpp"
#include "protocol/web/path_text.hpp"
#include "services/web/files/text_file.hpp"
#include "services/web/files/text_pattern.hpp"
#include "services/web/files/trash.hpp"
#include "services/web/files/viewer_filter.hpp"
#include "services/web/operations/operations.hpp"
#include "transports/os/files.hpp"

namespace troupe::web {
namespace {

constexpr std::size_t most_matches = 2000;

std::shared_ptr<const std::vector<std::string>> files_for(web_context& web,
                                                          const request_ptr& asked) {
  auto all = web.file_lists.of(asked->project.path);
  if (asked->who.rank > role::viewer) return all;
  auto shown = std::make_shared<std::vector<std::string>>(*all);
  const viewer_filter filter{web, asked};
  std::erase_if(*shown, [&](const std::string& path) {
    return filter.hides({asked->project.path, path});
  });
  return shown;
}

void find_files(web_context& web, const request_ptr& asked) {
  constexpr std::size_t most = 30;
  asked->reply(protocol::array_of(
      best_paths(*files_for(web, asked), asked->text("query"), most),
      [](const auto& path) { return protocol::json_string(path_as_text(path)); }));
}

text_pattern pattern_asked(const page_request& asked) {
  return {asked.text("query"),
          {asked.flag("isRegex"), asked.flag("matchesCase"), asked.flag("isWholeWord")}};
}

/// The matches in one text, each with its line's number and surroundings. Counts them in `total`.
std::string write_matches(const text_pattern& pattern, std::string_view text, std::size_t& total) {
  constexpr std::size_t most_before = 40, most_after = 160;
  std::vector<std::string> written;
  std::size_t line = 1, counted = 0;
  for (auto found = pattern.find(text, 0); found && ++total <= most_matches;
       found = pattern.find(text, found->end)) {
    const auto [begin, end] = *found;
    line += std::ranges::count(text.substr(counted, begin - counted), '\n');
    counted = begin;
    auto before = text.substr(begin - std::min(begin, most_before), std::min(begin, most_before));
    before.remove_prefix(before.rfind('\n') + 1);
    while (!before.empty() && (before.front() & 0xC0) == 0x80) before.remove_prefix(1);
    const auto after = text.substr(end, most_after);
    written.push_back(protocol::object_writer{}
                          .count("line", line)
                          .string("before", before)
                          .string("text", text.substr(begin, std::min(end - begin, most_after)))
                          .string("after", after.substr(0, after.find_first_of("\r\n")))
                          .str());
  }
  return written.empty() ? "" : protocol::array_of(written, std::identity{});
}

void search_files(web_context& web, const request_ptr& asked) {
  const auto pattern = pattern_asked(*asked);
  const auto root = transports::open_folder_at(AT_FDCWD, asked->project.path + "/.");
  const auto within = path_from_text(asked->text("within"));
  std::size_t total = 0, skipped = 0;
  const auto files = protocol::array_of(*files_for(web, asked), [&](const std::string& path) {
    if (total > most_matches || !asked->is_open() || path.find(within) == std::string::npos)
      return std::string{};
    const auto bytes = transports::read_file_at(root.get(), path, most_text_bytes);
    const auto file = bytes ? text_file::read(*bytes) : std::nullopt;
    if (!file && (!bytes || bytes->find('\0') == std::string::npos)) ++skipped;
    const auto matches = file ? write_matches(pattern, file->text, total) : "";
    if (!bytes || matches.empty()) return std::string{};
    return protocol::object_writer{}
        .string("path", path_as_text(path))
        .string("version", protocol::sha256_hex(*bytes))
        .raw("matches", matches)
        .str();
  });
  asked->reply(protocol::object_writer{}
                   .raw("files", files)
                   .boolean("hasMore", total > most_matches)
                   .count("skippedCount", skipped)
                   .str());
}

/// Changes only the files that the page has shown, and none if one of them has changed since.
void replace_in_files(web_context& web, const request_ptr& asked) {
  const auto pattern = pattern_asked(*asked);
  const auto replacement = asked->text("replacement");
  const auto replace = [&](const std::string& text) {
    return pattern.replace_all(text, replacement);
  };
  std::vector<confined_path> paths;
  std::vector<std::string> versions;
  for (const auto& [index, each] : (*asked)["files"].elements()) {
    paths.push_back(confine(asked->project.path, path_from_text(each["path"].string().value_or("")),
                            last_link::follow));
    versions.push_back(each["version"].string().value_or(""));
    // A trial, which writes nothing.
    edit_text_file(paths.back().absolute(), versions.back(), {}, [&](const std::string& text) {
      replace(text);
      return text;
    });
  }
  reply_with_undo(*asked, project_trash{web, *asked}.keep(
                              "Replaced text", paths, project_trash::keeping::copy, [&] {
                                for (std::size_t at = 0; at < paths.size(); ++at)
                                  edit_text_file(paths[at].absolute(), versions[at], {}, replace);
                              }));
}

}  // namespace

void add_search_operations(operation_table& table) {
  table["files.find"] = reading<find_files>(role::viewer);
  table["files.search"] = reading<search_files>(role::viewer);
  table["files.replace"] = changing<replace_in_files>();
}

}  // namespace troupe::web
