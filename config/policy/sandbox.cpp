#include "config/policy/sandbox.hpp"

#include <algorithm>

#include "config/failure.hpp"
#include "config/paths.hpp"
#include "config/policy/sandbox_paths.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/digest.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

using path_list = std::vector<std::string>;

/// VS Code's sandbox keeps these from being written, whatever `allowWrite` says.
constexpr std::string_view protected_by_vscode =
    ".git/hooks,.git/config,.gitconfig,.gitmodules,.bashrc,.bash_profile,.zshrc,.zprofile,.profile,"
    ".ripgreprc,.mcp.json,.vscode,.idea,.claude/commands,.claude/agents";

constexpr std::string_view certificate_variables =
    "SSL_CERT_FILE,SSL_CERT_DIR,NODE_EXTRA_CA_CERTS,REQUESTS_CA_BUNDLE";

[[noreturn]] void refuse_path(std::string_view key, const std::string& path, std::string_view why) {
  throw bad_result{config_error("sandbox." + std::string{key} + " has \"" +
                                protocol::escape_line(path) + "\", which " + std::string{why})};
}

/// Sorts the paths, and drops each that lies in another.
void keep_outermost(path_list& paths) {
  std::ranges::sort(paths);
  path_list kept;
  for (auto& path : paths)
    if (!lies_in_any(path, kept)) kept.push_back(std::move(path));
  paths = std::move(kept);
}

/// Turns an entry's sandbox into the keeper's lists, step by step.
class sandbox_planner {
 public:
  sandbox_planner(const server_config& entry, const sandbox_config& wanted,
                  const resolve_context& context, protocol::launch& launch)
      : entry_(entry), wanted_(wanted), context_(context), launch_(launch) {}

  void run() {
    plan_.network = wanted_.network;
    for (const auto& path : wanted_.write) plan_.write.push_back(followed_path{path}.target);
    // A link must not vouch for its own target, so each is checked against the other folders.
    for (const auto& path : wanted_.write) {
      auto others = plan_.write;
      std::erase(others, followed_path{path}.target.string());
      checked("write", path, others);
    }
    for (const auto& path : wanted_.read) plan_.read.push_back(checked("read", path, plan_.write));
    add_cache();
    add_implied_paths();
    keep_outermost(plan_.read);
    keep_outermost(plan_.write);
    add_exceptions();
    launch_.confined.sandbox = std::move(plan_);
    launch_.withheld_note += "\nit runs in a sandbox; see its \"read\" and \"write\"";
    if (!wanted_.network)
      launch_.withheld_note +=
          ", and if it must download itself, start it once with \"network\": true";
  }

 private:
  std::string checked(std::string_view key, const std::string& path,
                      const path_list& writable) const {
    const followed_path way{path};
    if (!way.exists) refuse_path(key, path, "does not exist");
    if (way.leaves(writable))
      refuse_path(key, path, "is behind a link that the server could change; name its target");
    for (const auto place : {store_path, user_config_path, state_dir})
      if (const auto own = place(context_.environment);
          own && lies_in(followed_path{*own}.target, way.target))
        refuse_path(key, path, "holds Troupe's own files; name the folders that the server needs");
    return way.target;
  }

  /// Never from `envFile`, which the server may be able to write.
  std::string variable(const std::string& name) const {
    const auto& from = entry_.env.contains(name) ? launch_.environment : context_.environment;
    const auto found = from.find(name);
    return found == from.end() ? "" : found->second;
  }

  void set_variable(const std::string& name, const std::string& value) {
    if (!entry_.env.contains(name)) launch_.environment[name] = value;
  }

  /// In the user's caches, a server could plant code that later runs outside the sandbox.
  void add_cache() {
    const auto state = state_dir(context_.environment);
    if (!state) return;
    constexpr std::size_t digits = 16;
    const auto name = protocol::sha256_hex(entry_.source + '\0' + entry_.name).substr(0, digits);
    const std::string cache = followed_path{*state}.target / "sandboxes" / name;
    plan_.write.push_back(launch_.confined.cache = cache);
    if (!wanted_.network) {
      set_variable("npm_config_offline", "true");
      set_variable("UV_OFFLINE", "1");
      lend_npm_downloads();
    }
    for (const auto* each : {"npm_config_cache", "XDG_CACHE_HOME"}) set_variable(each, cache);
    for (const auto* each : {"UV_CACHE_DIR", "UV_TOOL_DIR", "UV_PYTHON_INSTALL_DIR"})
      set_variable(each, cache + '/' + each);
  }

  /// Lets `npx` install, with no network, what the user has downloaded before, unless the cache has
  /// downloads of its own.
  void lend_npm_downloads() {
    if (fs::path{launch_.command}.filename() != "npx" ||
        followed_path{launch_.confined.cache + "/_cacache/index-v5"}.exists)
      return;
    const auto chosen = variable("npm_config_cache");
    const auto folder = chosen.empty() ? fs::path{variable("HOME")} / ".npm" : fs::path{chosen};
    launch_.confined.npm_downloads = allow_if_safe(folder / "_cacache");
  }

  /// Gives the path without links, or nothing if it is not allowed.
  std::string allow_if_safe(const fs::path& path) {
    if (!path.is_absolute()) return {};
    const followed_path way{path};
    if (!way.exists || way.leaves(plan_.write)) return {};
    return plan_.read.emplace_back(checked("read", path, {}));
  }

  void add_implied_paths() {
    for (const auto& paths :
         {system_paths(),
          program_paths(launch_.command, launch_.args, launch_.cwd, variable("PATH"), plan_.write)})
      for (const auto& path : paths) plan_.read.push_back(checked("read", path, {}));
    for (const auto name : split(certificate_variables, ","))
      allow_if_safe(variable(std::string{name}));
    if (launch_.environment.contains("npm_config_script_shell"))
      allow_if_safe(context_.script_shell);
    // Git gives up if its user's file is there and cannot be read.
    if (!lies_in_any(followed_path{variable("HOME") + "/.gitconfig"}.target, plan_.read))
      set_variable("GIT_CONFIG_GLOBAL", "/dev/null");
  }

  static bool overlaps(const std::string& path, const path_list& allowed) {
    return lies_in_any(path, allowed) ||
           std::ranges::any_of(allowed, [&](const auto& each) { return lies_in(each, path); });
  }

  /// Only a path that would be reached otherwise is passed on, since each needs namespaces.
  void add_exceptions() {
    for (const auto& path : wanted_.deny_write) deny("denyWrite", path, plan_.deny_write, true);
    for (const auto& path : wanted_.deny_read) deny("denyRead", path, plan_.deny_read, false);
    // The server could write itself a wider sandbox. A project's entry would lose its trust by
    // that.
    if (!entry_.from_project && entry_.source.starts_with('/'))
      deny("denyWrite", entry_.source, plan_.deny_write, false);
    if (entry_.syntax == value_syntax::vscode) {
      auto folders = wanted_.write;
      folders.push_back(context_.project_dir);
      for (const auto& folder : folders)
        for (const auto name : split(protected_by_vscode, ","))
          deny("denyWrite", fs::path{folder} / name, plan_.deny_write, false);
    }
    keep_outermost(plan_.deny_write);
    keep_outermost(plan_.deny_read);
    pin_folders();
  }

  void deny(std::string_view key, const std::string& path, path_list& list, bool must_exist) {
    const followed_path way{path};
    const auto is_writable = [&](const fs::path& link) { return lies_in_any(link, plan_.write); };
    if (std::ranges::any_of(way.links, is_writable))
      refuse_path(key, path, "is behind a link that the server could change");
    const bool is_read = &list == &plan_.deny_read && overlaps(way.target, plan_.read);
    if (!is_read && !overlaps(way.target, plan_.write)) return;
    if (way.exists) return list.push_back(way.target);
    if (must_exist) refuse_path(key, path, "must exist to be protected");
  }

  /// Makes a mount of each folder above an exception, since a mount cannot be renamed. Otherwise
  /// the server could move the exception away, and reach it after its next start.
  void pin_folders() {
    for (const auto* list : {&plan_.deny_write, &plan_.deny_read})
      for (const auto& path : *list)
        for (auto folder = fs::path{path}.parent_path(); lies_in_any(folder, plan_.write);
             folder = folder.parent_path()) {
          if (std::ranges::count(plan_.write, folder.string()) > 0) break;
          plan_.write.push_back(folder);
        }
    std::ranges::sort(plan_.write);
  }

  const server_config& entry_;
  const sandbox_config& wanted_;
  const resolve_context& context_;
  protocol::launch& launch_;
  sandbox_config plan_;
};

}  // namespace

result<void> plan_sandbox(const server_config& entry, const sandbox_config& wanted,
                          const resolve_context& context, protocol::launch& launch) try {
  sandbox_planner{entry, wanted, context, launch}.run();
  return {};
} catch (const bad_result& refusal) {
  return refusal.error();
}

}  // namespace troupe::configuration
