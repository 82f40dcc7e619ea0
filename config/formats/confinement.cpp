#include "config/formats/confinement.hpp"

#include <algorithm>
#include <charconv>

#include "config/values/sandbox_fields.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

/// Any unknown field of a sandbox may be meant to restrict it.
void refuse_unknown_members(const field& object, const std::vector<std::string>& known) {
  for (const auto& member : object.members())
    if (std::ranges::count(known, member.key()) == 0)
      member.fail("is unknown and would not be applied" +
                  protocol::suggestion(member.key(), known));
}

/// Appends one of VS Code's lists, whose relative paths start at the server's folder.
void add_vscode_paths(const field& files, std::string_view key, const std::string& cwd,
                      std::vector<std::string>& paths) {
  const auto list = files.find(key);
  if (!list) return;
  for (const auto& element : list->elements()) {
    std::string path;
    element.read(path);
    if (path.ends_with("/**")) path.resize(path.size() - 2);
    if (path.find_first_of("*?[") != std::string::npos)
      element.fail("is a pattern, and Troupe's sandbox takes only paths");
    const bool is_relative = path.find_first_of("/~$") != 0;
    if (is_relative && !cwd.empty()) path.insert(0, cwd + '/');
    paths.push_back(std::move(path));
  }
}

void add_vscode_rules(const field& rules, bool may_allow, const std::string& cwd,
                      sandbox_config& sandbox) {
  refuse_unknown_members(rules, {"filesystem", "network"});
  if (const auto files = rules.find("filesystem")) {
    refuse_unknown_members(*files, {"allowWrite", "denyRead", "denyWrite"});
    if (may_allow) add_vscode_paths(*files, "allowWrite", cwd, sandbox.write);
    add_vscode_paths(*files, "denyRead", cwd, sandbox.deny_read);
    add_vscode_paths(*files, "denyWrite", cwd, sandbox.deny_write);
  }
}

}  // namespace

void read_sandbox(const field& source, entry_draft& entry) {
  if (!source.value().boolean().value_or(true)) return;
  auto& sandbox = entry.sandbox.emplace();
  std::vector<std::string> known{"network"};
  if (const auto network = source.find("network")) network->read(sandbox.network);
  for (const auto& [key, member] : sandbox_lists) {
    known.emplace_back(key);
    if (const auto paths = source.find(key)) paths->read(sandbox.*member);
  }
  refuse_unknown_members(source, known);
}

void read_memory_limit(const field& source, entry_draft& entry) {
  if (!source.value().is_string())
    return source.fail(R"(must be a size in quotes, such as "512MiB")");
  const auto text = protocol::lower_case(source.value().string().value_or(""));
  std::uint32_t number = 0;
  const auto [end, wrong] = std::from_chars(text.data(), text.data() + text.size(), number);
  const auto unit = protocol::trim(std::string_view{text}.substr(end - text.data()));
  if (wrong != std::errc{} || unit.empty() || !is_listed(unit, "m,mb,mi,mib,g,gb,gi,gib"))
    return source.fail(R"(needs a whole number and a unit, as in "512MiB" or "2GiB")");
  entry.memory_limit = std::size_t{number} << (unit.starts_with('m') ? 20 : 30);
}

void map_vscode_sandbox(const field& holder, entry_draft& entry) {
  if (!entry.sandbox) return;
  auto& sandbox = *entry.sandbox;
  // VS Code lets a server read all files, and write to its working directory.
  sandbox.read = {"."};
  if (!entry.cwd.empty()) sandbox.write = {entry.cwd};
  const auto file = holder.reporting_to(entry.problem);
  const auto own = file.member_or_self("servers").member_or_self(entry.name);
  if (const auto rules = own.find("sandbox")) {
    rules->warn(R"(allows nothing here; VS Code reads the "sandbox" beside "servers")");
    add_vscode_rules(*rules, false, entry.cwd, sandbox);
  }
  const auto rules = file.find("sandbox");
  if (!rules) return;
  add_vscode_rules(*rules, true, entry.cwd, sandbox);
  if (rules->value()["network"]["allowedDomains"].is_array() &&
      !rules->member_or_self("network").member_or_self("allowedDomains").elements().empty())
    own.warn("gets no network, since Troupe's sandbox cannot allow single domains");
}

}  // namespace troupe::configuration
