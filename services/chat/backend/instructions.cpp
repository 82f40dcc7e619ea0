#include "services/chat/backend/instructions.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "config/file/encoding.hpp"
#include "config/file/read.hpp"

namespace troupe::services {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_instruction_bytes = 256 << 10;
constexpr int most_import_hops = 5;

/// The words that begin with `@` and stand outside code, without that sign.
std::vector<std::string> imports_in(const std::string& text) {
  std::vector<std::string> names;
  for (auto at = text.find_first_of("`@"); at != std::string::npos;
       at = text.find_first_of("`@", at)) {
    const bool is_code = text[at] == '`';
    const auto end = is_code ? text.find_first_not_of('`', at) : text.find_first_of(" \t\r\n", at);
    const auto word = text.substr(at, end - at);
    if (!is_code && (at == 0 || std::isspace(static_cast<unsigned char>(text[at - 1])) != 0))
      names.push_back(word.substr(1, word.find('#') - 1));
    const auto closing = is_code ? text.find(word, end) : std::string::npos;
    at = closing != std::string::npos ? closing + word.size() : end;
  }
  return names;
}

class instruction_file_reader {
 public:
  explicit instruction_file_reader(fs::path top) : top_(std::move(top)) {}

  /// Returns whether there is such a file.
  bool add(const fs::path& path, int hops = 0) {
    std::error_code failure;
    const auto file = fs::canonical(path, failure);
    if (!file.string().starts_with((top_ / "").string()) ||
        fs::file_size(file, failure) > most_instruction_bytes - bytes_)
      return false;
    if (!seen_.insert(file).second) return true;
    auto content = configuration::read_file(file);
    if (!content) return false;
    bytes_ += std::min(content->bytes.size(), most_instruction_bytes - bytes_);
    const auto decoded = configuration::decode(std::move(content->bytes), file.string());
    if (!decoded) return false;
    files_.emplace_back(file.lexically_relative(top_), decoded->text);
    if (hops < most_import_hops)
      for (const auto& name : imports_in(decoded->text)) add(file.parent_path() / name, hops + 1);
    return true;
  }

  /// Returns whether the folder has any.
  bool add_claude_files(const fs::path& folder) {
    const auto before = seen_.size();
    for (const auto* name : {"CLAUDE.md", ".claude/CLAUDE.md"}) add(folder / name);
    std::set<fs::path> rules;
    std::error_code failure;
    if (!fs::is_symlink(folder / ".claude/rules", failure))
      for (fs::recursive_directory_iterator at{folder / ".claude/rules", failure}, end;
           !failure && at != end; at.increment(failure))
        if (at->path().extension() == ".md") rules.insert(*at);
    for (const auto& rule : rules) add(rule);
    add(folder / "CLAUDE.local.md");
    return seen_.size() > before;
  }

  std::string text() const {
    if (files_.size() == 1) return files_.front().second;
    std::string out;
    for (const auto& [name, content] : files_)
      out.append("Contents of ").append(name).append(":\n\n").append(content).append("\n\n");
    return out;
  }

 private:
  const fs::path top_;
  std::set<fs::path> seen_;
  std::vector<std::pair<std::string, std::string>> files_;
  std::uintmax_t bytes_ = 0;
};

/// From the top of the project's repository down to the project, or only the project if it is in
/// none. A repository in the home folder does not count.
std::vector<fs::path> instruction_folders(const engine_setup& setup) {
  std::error_code failure;
  const auto home = setup.environment.find("HOME");
  std::vector<fs::path> folders{fs::canonical(setup.project_dir, failure)};
  while (!fs::exists(folders.back() / ".git", failure)) {
    const auto above = folders.back().parent_path();
    if (!above.has_relative_path() ||
        (home != setup.environment.end() && fs::equivalent(above, home->second, failure)))
      return {folders.front()};
    folders.push_back(above);
  }
  std::ranges::reverse(folders);
  return folders;
}

}  // namespace

std::string instructions_for(const engine_setup& setup, instruction_files files) {
  const auto folders = instruction_folders(setup);
  if (files == instruction_files::none || folders.front().empty()) return {};
  instruction_file_reader reader{folders.front()};
  const auto add_preferred = [&](bool is_claude) {
    bool found = false;
    for (const auto& folder : folders)
      if (is_claude ? reader.add_claude_files(folder) : reader.add(folder / "AGENTS.md"))
        found = true;
    return found;
  };
  const bool prefers_claude = files == instruction_files::claude_first;
  if (!add_preferred(prefers_claude))
    add_preferred(!prefers_claude);
  else if (setup.settings.project_settings && files != instruction_files::all)
    return {};
  return reader.text();
}

}  // namespace troupe::services
