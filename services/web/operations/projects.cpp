// The list of projects and their chats.

#include <algorithm>
#include <filesystem>

#include "protocol/chat/records.hpp"
#include "services/web/operations/operations.hpp"

namespace troupe::web {
namespace {

std::string write_overview(web_context& web, const page_request& asked,
                           const std::vector<chat_info>& chats) {
  const auto most_each = asked.number("chatsEach");
  std::vector<std::string> paths;
  std::map<std::string, std::uint64_t> counts;
  for (const auto& saved : web.state.current().projects)
    if (counts.emplace(saved.path, 0).second) paths.push_back(saved.path);
  if (!asked.who.project.empty()) paths = {asked.who.project};
  const auto listed = protocol::array_of(chats, [&](const chat_info& chat) {
    if (!counts.contains(chat.project_dir) && asked.who.project.empty()) {
      web.projects.note_chats_in(chat.project_dir);
      paths.push_back(chat.project_dir);
    }
    const bool is_shown = ++counts[chat.project_dir] <= most_each || chat.state != chat_state::idle;
    return is_shown ? protocol::write_chat_info(chat) : "";
  });
  const auto write_project = [&](const std::string& path) {
    const auto project = web.projects.open(path, asked.who).value();
    return protocol::object_writer{}
        .string("path", path)
        .count("chatCount", counts[path])
        .boolean("isDemo", project.is_demo)
        .boolean("hasLostVariables", project.has_lost_variables)
        .str();
  };
  return protocol::object_writer{}
      .raw("projects", protocol::array_of(paths, write_project))
      .raw("chats", listed)
      .str();
}

void give_overview(web_context& web, const request_ptr& asked) {
  ask_chats(web, asked, actors::chat_op::list{asked->text("search")},
            [&web, asked](const actors::chat_value& value) {
              asked->reply(write_overview(web, *asked, std::get<std::vector<chat_info>>(value)));
            });
}

/// The request's `path`, in which a first `~` is the home folder.
std::string typed_path(const web_context& web, const page_request& asked) {
  auto path = asked.text("path");
  const auto home = web.setup.environment.find("HOME");
  if ((path == "~" || path.starts_with("~/")) && home != web.setup.environment.end())
    path.replace(0, 1, home->second);
  return path;
}

void add_project(web_context& web, const request_ptr& asked) {
  require_all_projects(*asked);
  auto next = web.state.current();
  const auto path = web.projects.add(next, typed_path(web, *asked), {}, {}).value();
  web.state.save(std::move(next)).value();
  web.changes.announce("chats");
  asked->reply(protocol::object_writer{}.string("path", path).str());
}

void forget_project(web_context& web, const request_ptr& asked) {
  require_all_projects(*asked);
  auto next = web.state.current();
  std::erase_if(next.projects, [&](const auto& each) { return each.path == asked->project.path; });
  asked->finish(web.state.save(std::move(next)));
  web.changes.announce("chats");
}

/// The folders whose paths begin with what has been typed.
void complete_folder(web_context& web, const request_ptr& asked) {
  require_all_projects(*asked);
  web.answer_from_pool(asked, [typed = typed_path(web, *asked)] {
    namespace fs = std::filesystem;
    constexpr std::size_t most = 50;
    const auto parent = typed.substr(0, typed.rfind('/') + 1);
    const auto start = typed.substr(parent.size());
    std::vector<std::string> found;
    std::error_code failure, unknown;
    for (fs::directory_iterator each{parent, failure}; !failure && each != fs::directory_iterator{};
         each.increment(failure))
      if (const std::string name = each->path().filename();
          name.starts_with(start) && (!start.empty() || !name.starts_with('.')) &&
          each->is_directory(unknown))
        found.push_back(parent + name);
    std::ranges::sort(found);
    found.resize(std::min(found.size(), most));
    return protocol::array_of(found);
  });
}

}  // namespace

void require_all_projects(const page_request& asked) {
  if (!asked.who.project.empty())
    throw bad_result{{errc::denied, "you were invited to one project"}};
}

void add_project_operations(operation_table& table) {
  using enum operation::subject;
  table["overview"] = {role::viewer, workspace, give_overview};
  table["project.add"] = {role::member, workspace, add_project};
  table["project.forget"] = {role::member, project, forget_project};
  table["project.folders"] = {role::member, workspace, complete_folder};
}

}  // namespace troupe::web
