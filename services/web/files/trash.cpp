#include "services/web/files/trash.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "config/file/read.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"
#include "protocol/web/path_text.hpp"
#include "services/web/files/file_moves.hpp"
#include "services/web/web_context.hpp"
#include "transports/os/files.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::web {
namespace {

constexpr std::chrono::days trash_lifetime{30};

/// Changes whenever a file is written or replaced. Empty if there is none.
std::string stamp_of(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return {};
  return std::to_string(status.st_ino) + ' ' + std::to_string(status.st_size) + ' ' +
         std::to_string(status.st_ctim.tv_sec) + ' ' + std::to_string(status.st_ctim.tv_nsec);
}

/// Empty if the file is missing or damaged.
json_text read_trash_file(const std::string& path) {
  return json_text::parse(configuration::read_file(path).value().bytes).value_or({});
}

/// An id begins with its time.
void remove_expired_entries(const std::filesystem::path& all_projects) {
  const auto oldest = std::to_string((wall_time() - trash_lifetime).count());
  std::error_code ignored;
  for (const auto& project : std::filesystem::directory_iterator{all_projects})
    for (const auto& entry : std::filesystem::directory_iterator{project, ignored})
      if (entry.path().filename() < oldest) std::filesystem::remove_all(entry, ignored);
}

}  // namespace

project_trash::project_trash(const web_context& web, const page_request& asked)
    : folder_(web.private_folder("trash") + '/' +
              protocol::sha256_hex(asked.project.path).substr(0, 32)),
      author_(asked.who.name) {}

std::string project_trash::keep(const std::string& title, const std::vector<confined_path>& paths,
                                keeping how, const std::function<void()>& change) const {
  remove_expired_entries(std::filesystem::path{folder_}.parent_path());
  auto id = std::to_string(wall_time().count()) + '-' + transports::random_secret();
  const auto entry = folder_ + '/' + id + '/';
  const auto write_item = [](const confined_path& path) {
    return protocol::object_writer{}
        .string("root", path_as_text(path.root))
        .string("path", path_as_text(path.relative))
        .boolean("existed", path_exists(path.absolute()))
        .str();
  };
  // The record comes first, so that a crash leaves no file without its place.
  create_file(entry + "record.json", protocol::object_writer{}
                                         .string("title", title)
                                         .string("author", author_)
                                         .raw("items", protocol::array_of(paths, write_item))
                                         .str());
  try {
    for (std::size_t number = 0; number < paths.size(); ++number)
      if (const auto path = paths[number].absolute(); path_exists(path))
        (how == keeping::move ? move_path : copy_path)(path, entry + std::to_string(number));
    if (change) change();
  } catch (...) {
    for (std::size_t number = 0; how == keeping::move && number < paths.size(); ++number)
      if (path_exists(entry + std::to_string(number)) && !path_exists(paths[number].absolute()))
        move_path(entry + std::to_string(number), paths[number].absolute());
    if (transports::list_folder(transports::open_folder_at(AT_FDCWD, entry).get()).value().size() ==
        1)
      std::filesystem::remove_all(entry);
    throw;
  }
  create_file(entry + "stamps.json", protocol::array_of(paths, [](const confined_path& path) {
                return protocol::json_string(stamp_of(path.absolute()));
              }));
  return id;
}

void project_trash::undo(const std::string& id, bool is_forced) const {
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  if (std::ranges::count(ids(), id) == 0) refuse(errc::usage, "that is no longer in the trash");
  const auto entry = folder_ + '/' + id + '/';
  const auto record = read_trash_file(entry + "record.json");
  if (record.empty()) refuse(errc::config, protocol::escape_line(entry) + "record.json is damaged");
  const auto stamps = read_trash_file(entry + "stamps.json");
  auto stamp = protocol::json_view{stamps}.elements();
  std::vector<std::pair<std::string, confined_path>> returning;
  std::vector<confined_path> in_the_way;
  std::size_t number = 0;
  for (const auto& [index, item] : protocol::json_view{record}["items"].elements()) {
    const auto path = confine(path_from_text(item["root"].string().value_or("")),
                              path_from_text(item["path"].string().value_or("")), last_link::keep);
    const auto kept = entry + std::to_string(number++);
    const auto left_as = (*stamp).value;
    if (!left_as.empty()) ++stamp;
    if (item["existed"].is_true() && !path_exists(kept)) continue;
    if (path_exists(kept)) returning.emplace_back(kept, path);
    if (!path_exists(path.absolute())) continue;
    in_the_way.push_back(path);
    if (!is_forced && !left_as.is(stamp_of(path.absolute())))
      refuse(errc::state_lost,
             '"' + protocol::escape_line(path.relative) + "\" has changed since then");
  }
  const auto bring_back = [&] {
    for (const auto& [kept, path] : returning) move_path(kept, path.absolute());
  };
  if (in_the_way.empty())
    bring_back();
  else
    keep("Replaced by an undo", in_the_way, keeping::move, bring_back);
  std::filesystem::remove_all(entry);
}

std::vector<std::string> project_trash::ids() const {
  std::vector<std::string> found;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator{folder_, missing})
    found.push_back(entry.path().filename());
  std::ranges::sort(found, std::greater{});
  return found;
}

std::string project_trash::list() const {
  return protocol::array_of(ids(), [&](const std::string& id) {
    const auto record = read_trash_file(folder_ + '/' + id + "/record.json");
    const protocol::json_view fields{record};
    if (record.empty()) return std::string{};
    return protocol::object_writer{}
        .string("id", id)
        .raw("title", fields["title"].text())
        .raw("author", fields["author"].text())
        .raw("paths", protocol::array_of(fields["items"].elements(),
                                         [](const protocol::json_child& item) {
                                           return std::string{item.value["path"].text()};
                                         }))
        .str();
  });
}

void project_trash::empty() const {
  std::filesystem::remove_all(folder_);
}

}  // namespace troupe::web
