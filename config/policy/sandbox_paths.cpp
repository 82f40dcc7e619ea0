#include "config/policy/sandbox_paths.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>

#include "config/values/word_list.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

constexpr const char* system_patterns[] = {
    "{,/usr,/usr/local}/{bin,sbin,lib,lib32,lib64,libexec}",
    "/usr{,/local}/{share,include}",
    "/nix/store",
    "/proc",
    "/dev/{random,urandom}",
    "/sys/{devices/system/cpu,fs/cgroup,kernel/mm/transparent_hugepage}",
    "/etc/{ld.so.*,ld-musl-*,passwd,group,localtime,timezone,locale.alias,os-release,*_version}",
    "/etc/{nsswitch.conf,hosts,host.conf,resolv.conf,gai.conf,services,protocols}",
    "/etc/{ssl/{certs,cert.pem,openssl.cnf},pki/{ca-trust,tls/{certs,openssl.cnf}}}",
    "/etc/{ca-certificates,crypto-policies,mime.types,fonts,gitconfig,python3*,java*}",
};

/// What a program in `PREFIX/bin` finds beside that folder. The prefix itself may be the user's
/// home, and its `share` may be `~/.local/share`.
constexpr const char* installation_parts[] = {"bin",     "lib", "lib64",
                                              "libexec", "ssl", "pyvenv.cfg"};

constexpr std::string_view script_extensions = ".js,.mjs,.cjs,.ts,.mts,.py,.pyz,.sh,.rb,.jar";

/// The words after `#!`, if the file starts so.
std::vector<std::string> interpreter_line(const fs::path& file) {
  constexpr std::size_t longest_line = 256;
  std::string line(longest_line, '\0');
  if (std::error_code ignored; fs::is_regular_file(file, ignored))
    std::ifstream{file}.getline(line.data(), longest_line);
  if (!line.starts_with("#!")) return {};
  const auto words = split(line.c_str() + 2, " \t\r");
  std::vector<std::string> kept{words.begin(), words.end()};
  std::erase_if(kept, [](const auto& word) { return word.empty() || word.starts_with('-'); });
  return kept;
}

/// Follows a command through its links and interpreters.
class program_finder {
 public:
  program_finder(const std::string& cwd, const std::string& search_path,
                 const std::vector<std::string>& writable)
      : cwd_(cwd), search_path_(search_path), writable_(writable) {}

  std::vector<std::string> found;

  void add_command(const std::string& command, int depth = 0) {
    if (command.find('/') != std::string::npos) return add_program(cwd_ / command, depth);
    for (const auto folder : split(search_path_, ":"))
      if (const auto file = cwd_ / folder / command; access(file.c_str(), X_OK) == 0)
        return add_program(file, depth);
  }

  void add_argument(const std::string& word) {
    const auto file = cwd_ / word;
    const auto extension = followed_path{file}.target.extension().string();
    if (!extension.empty() && is_listed(extension, script_extensions)) add_program(file, 0);
  }

 private:
  void add_program(const fs::path& file, int depth) {
    constexpr int most_interpreters = 4;
    const followed_path way{file};
    std::error_code ignored;
    if (depth > most_interpreters || way.leaves(writable_) ||
        !fs::is_regular_file(way.target, ignored))
      return;
    add(way.target);
    for (const auto& link : way.links) add_installation(link);
    add_installation(way.target);
    const auto words = interpreter_line(way.target);
    if (words.empty()) return;
    const bool uses_env = words.size() > 1 && fs::path{words[0]}.filename() == "env";
    const auto& interpreter = words[uses_env ? 1 : 0];
    if (interpreter.find('/') == std::string::npos || !lies_in_any(way.target, writable_))
      add_command(interpreter, depth + 1);
  }

  void add_installation(const fs::path& file) {
    // Node looks for a package's dependencies in each `node_modules` above it.
    for (auto folder = file; folder.has_relative_path(); folder = folder.parent_path())
      if (folder.filename() == "node_modules") add(folder);
    if (file.parent_path().filename() != "bin") return;
    for (const auto* part : installation_parts) add(file.parent_path().parent_path() / part);
  }

  void add(const fs::path& path) {
    if (const followed_path way{path}; way.exists && !way.leaves(writable_))
      found.push_back(way.target);
  }

  const fs::path cwd_;
  const std::string& search_path_;
  const std::vector<std::string>& writable_;
};

}  // namespace

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

bool lies_in_any(const fs::path& path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return lies_in(path, folder); });
}

followed_path::followed_path(const fs::path& path) {
  constexpr std::size_t most_links = 40;
  std::error_code failure;
  for (std::list<fs::path> parts{path.begin(), path.end()}; !parts.empty();) {
    const auto part = std::move(parts.front());
    parts.pop_front();
    if (part.empty() || part == ".") continue;
    target = part == ".." ? target.parent_path() : target / part;
    const auto next = fs::read_symlink(target, failure);
    if (failure) continue;
    if (links.size() == most_links) return;
    links.push_back(target);
    target = target.parent_path();
    parts.insert(parts.begin(), next.begin(), next.end());
  }
  exists = fs::exists(target, failure);
}

bool followed_path::leaves(const std::vector<std::string>& writable) const {
  return !lies_in_any(target, writable) &&
         std::ranges::any_of(links, [&](const auto& link) { return lies_in_any(link, writable); });
}

std::vector<std::string> system_paths() {
  std::vector<std::string> found;
  for (const auto* pattern : system_patterns) {
    glob_t matches{};
    glob(pattern, GLOB_BRACE, nullptr, &matches);
    for (std::size_t index = 0; index < matches.gl_pathc; ++index)
      if (const followed_path way{matches.gl_pathv[index]}; way.exists) found.push_back(way.target);
    globfree(&matches);
  }
  return found;
}

std::vector<std::string> program_paths(const std::string& command,
                                       const std::vector<std::string>& args, const std::string& cwd,
                                       const std::string& search_path,
                                       const std::vector<std::string>& writable) {
  program_finder finder{cwd, search_path, writable};
  finder.add_command(command);
  const auto operand =
      std::ranges::find_if(args, [](const auto& word) { return !word.starts_with('-'); });
  if (operand != args.end()) finder.add_argument(*operand);
  return std::move(finder.found);
}

}  // namespace troupe::configuration
