#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include <troupe/config.hpp>

#include "config/defaults.hpp"
#include "config/file/descriptor.hpp"
#include "config/file/last_read.hpp"
#include "config/hosts/adopted.hpp"
#include "config/hosts/import.hpp"
#include "config/hosts/troupe/format.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/paths.hpp"
#include "config/policy/overlays.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

/// Stands for a timeout that a project's file left alone.
constexpr milliseconds not_set{-1};

/// For an overlay whose server is imported, but was left out as the twin of another.
constexpr std::string_view twin_remedy =
    "; that server goes by another name here, which `troupe config list` gives";

/// Reads the user's, the project's and the imported files, in order, into one configuration.
class config_loader {
 public:
  explicit config_loader(const load_options& options) {
    loaded_.project_dir = options.project_dir;
    loaded_.environment = options.environment;
    complete(loaded_);
    origin_ = {.project_dir = loaded_.project_dir,
               .environment = loaded_.environment,
               .imports = options.imports,
               .format = options.format};
    for (const auto& path : options.files) origin_.files.push_back(absolute_path(path));
  }

  result<config> run() && {
    std::error_code ignored;
    if (!fs::is_directory(loaded_.project_dir, ignored))
      return file_error(loaded_.project_dir, "the project is not a folder that exists");
    if (auto done = read_overrides(); !done) return done.error();
    if (auto done = read_servers(); !done) return done.error();
    fail_lone_overlays();
    for (auto& entry : loaded_.servers)
      if (entry.problem.empty() && is_own_ancestor(entry, environment()))
        entry.problem = "it started this Troupe, so starting it again could go on without end";

    auto& target = loaded_.settings;
    if (startup_window_) target.startup_window = *startup_window_;
    if (startup_timeout_) target.startup_timeout = startup_timeout_;
    if (tool_timeout_) target.tool_timeout = target.relayed_tool_timeout = *tool_timeout_;
    // A pipe gives its content once. Read again, it would seem to have lost every server.
    if (read_a_stream_) {
      loaded_.files.clear();
    } else {
      loaded_.origin = std::move(origin_);
    }
    return std::move(loaded_);
  }

 private:
  const string_map& environment() const { return origin_.environment.value(); }

  result<void> read_overrides() {
    for (const auto& [name, target] : {std::pair{"TROUPE_STARTUP_WINDOW_MS", &startup_window_},
                                       std::pair{"TROUPE_STARTUP_TIMEOUT_MS", &startup_timeout_},
                                       std::pair{"TROUPE_TOOL_TIMEOUT_MS", &tool_timeout_}}) {
      const auto found = environment().find(name);
      const auto text = found == environment().end() ? "" : protocol::trim(found->second);
      if (text.empty()) continue;
      milliseconds::rep count = -1;
      const auto* end = text.data() + text.size();
      if (std::from_chars(text.data(), end, count).ptr != end || count < 0 ||
          count > max_duration.count())
        return config_error(std::string{name} +
                            " must be a whole number of milliseconds from 0 to a year");
      *target = milliseconds{count};
    }
    return {};
  }

  result<void> read_servers() {
    const auto* host = find_host(origin_.format);
    if (host == nullptr && !origin_.format.empty()) {
      const auto named = hosts_named({origin_.format});
      return named ? error{errc::usage, "a format is that of one host"} : named.error();
    }
    if (!origin_.files.empty()) {
      for (const auto& path : origin_.files)
        if (auto done = read_named_file(path, host); !done) return done;
    } else if (host != nullptr) {
      loaded_.servers = take(import_host(*host, around()));
    } else if (auto done = discover(); !done) {
      return done;
    }
    return add_imports();
  }

  discovery_context around() const { return {loaded_.project_dir, environment()}; }

  std::vector<server_config> take(host_servers found) {
    std::ranges::move(found.warnings, std::back_inserter(loaded_.warnings));
    std::ranges::move(found.files, std::back_inserter(loaded_.files));
    return std::move(found.servers);
  }

  /// The user has not asked for the host's other servers, nor for warnings about them.
  std::vector<server_config> take_adopted(host_servers found) {
    found.warnings.clear();
    std::erase_if(found.servers,
                  [&](const server_config& entry) { return !found.adopted.contains(entry.name); });
    return take(std::move(found));
  }

  result<void> add_imports() {
    if (origin_.imports) loaded_.settings.imports = *origin_.imports;
    const auto hosts = hosts_named(loaded_.settings.imports);
    if (!hosts) return hosts.error();
    const auto own_files = loaded_.files;
    std::vector<server_config> imported;
    std::set<std::string_view> unordered;
    for (const auto* host : *hosts) {
      if (std::ranges::count(loaded_.settings.imports, host, find_host) == 0)
        unordered.insert(host->name);
      auto found = import_host(*host, around(), own_files);
      // This file of Claude Code's has been read already.
      for (auto& entry : loaded_.servers) {
        if (host->name != "claude-code" || reader_for(entry.source) != read_claude_code_file)
          continue;
        for (const auto& policy : found.policies) policy(entry, loaded_.warnings);
        std::error_code ignored;
        if (fs::equivalent(entry.source, shared_project_config_path(loaded_.project_dir), ignored))
          for (const auto& policy : found.project_policies) policy(entry, loaded_.warnings);
      }
      std::ranges::move(take(std::move(found)), std::back_inserter(imported));
    }
    if (origin_.files.empty() && origin_.format.empty())
      for (const auto& name : adopted_hosts(environment())) {
        const auto* host = find_host(name);
        if (host == nullptr || std::ranges::count(*hosts, host) > 0) continue;
        unordered.insert(host->name);
        std::ranges::move(take_adopted(import_host(*host, around(), own_files)),
                          std::back_inserter(imported));
      }
    std::erase_if(imported,
                  [&](const server_config& entry) { return choices_.contains(entry.name); });
    for (const auto& [name, choice] : choices_) add_chosen(choice, own_files);
    merge_imports(std::move(imported), unordered, loaded_);
    return {};
  }

  /// Fails each overlay whose name no other entry has, and says which host has such a server.
  void fail_lone_overlays() {
    if (std::ranges::none_of(loaded_.servers, is_overlay)) return;
    std::set<std::string> defined;
    for (const auto& entry : loaded_.servers)
      if (!is_overlay(entry)) defined.insert(entry.name);
    const auto is_alone = [&](const server_config& entry) { return !defined.contains(entry.name); };
    if (std::ranges::none_of(loaded_.servers, is_alone)) return;
    string_map remedies;
    for (const auto& host : all_hosts()) {
      if (host.is_troupe()) continue;
      const auto remedy = "; " + std::string{host.title} + " has one, so add \"" +
                          std::string{host.name} + R"(" to "import" in your own file)";
      const bool is_imported = std::ranges::any_of(loaded_.settings.imports, [&](auto& name) {
        return name == "all" || find_host(name) == &host;
      });
      for (const auto& entry : import_host(host, around()).servers)
        remedies.emplace(entry.name, is_imported ? std::string{twin_remedy} : remedy);
    }
    for (auto& entry : loaded_.servers)
      if (is_alone(entry)) entry.problem = nothing_to_overlay(entry) + remedies[entry.name];
  }

  /// Puts a host's entries of that name in the place of `"name": {"from": "host"}`. Its other
  /// fields become an overlay.
  void add_chosen(server_config choice, const std::vector<std::string>& own_files) {
    const auto* host = find_host(choice.imported_from);
    auto found = import_host(*host, around(), own_files);
    std::erase_if(found.servers,
                  [&](const server_config& entry) { return entry.name != choice.name; });
    for (auto& entry : found.servers) entry.enabled = entry.enabled && choice.enabled;
    auto& all = loaded_.servers;
    choice.imported_from.clear();
    if (found.servers.empty() && std::ranges::count(all, choice.name, &server_config::name) == 0)
      choice.problem = protocol::escape_line(choice.source + ": " + choice.name) +
                       " is to come from " + std::string{host->title} +
                       ", which has no such server; correct its \"from\"";
    if (choice.enabled || !choice.problem.empty()) found.servers.push_back(std::move(choice));
    const auto is_among = [](const std::vector<std::string>& known) {
      return [&known](const std::string& text) { return std::ranges::count(known, text) > 0; };
    };
    std::erase_if(found.files, is_among(loaded_.files));
    std::erase_if(found.warnings, is_among(loaded_.warnings));
    const auto chosen = take(std::move(found));
    all.insert(std::ranges::find_if(all, &server_config::from_project), chosen.begin(),
               chosen.end());
  }

  result<void> read_named_file(const std::string& path, const host_format* host) {
    loaded_.files.push_back(path);
    auto content = read_config_file(path, pipe_policy::accept);
    if (!content) return content.error();
    if (content->kind == file_kind::missing) return file_error(path, "there is no such file");
    read_a_stream_ = read_a_stream_ || content->kind == file_kind::stream;
    const auto named = as_file_of(host, std::move(content->bytes), path);
    if (!named) return named.error();
    if (named->host->is_troupe()) return add(named->file, read_troupe_file, loaded_.settings);
    if (named->host->name == "claude-code" && reader_for(path) == read_claude_code_file)
      return add(named->file, read_claude_code_file, loaded_.settings);
    auto found = import_file(*named->host, named->file, around());
    if (!found) return found.error();
    std::ranges::move(take(std::move(*found)), std::back_inserter(loaded_.servers));
    return {};
  }

  static result<recognised_file> as_file_of(const host_format* host, std::string bytes,
                                            const std::string& path) {
    if (host == nullptr) return recognise(std::move(bytes), path);
    auto file = host->parse(std::move(bytes), path);
    if (!file) return file.error();
    return recognised_file{host, std::move(*file)};
  }

  result<void> discover() {
    const auto user_file = user_config_path(environment());
    if (user_file)
      if (auto done = read(*user_file, read_troupe_file, loaded_.settings); !done) return done;
    const std::pair<std::string, format_reader> project_files[] = {
        {shared_project_config_path(loaded_.project_dir), read_claude_code_file},
        {project_config_path(loaded_.project_dir), read_troupe_project_file}};
    for (const auto& [path, reader] : project_files) {
      // With TROUPE_HOME=~/.troupe, the user's file is also that of the home folder as a project.
      std::error_code ignored;
      if (user_file && fs::equivalent(path, *user_file, ignored)) continue;
      auto done = read_project_file(path, reader);
      if (done) continue;
      // If other hosts are imported, a broken `.mcp.json` is only a warning, as their files are.
      if (reader == read_claude_code_file &&
          !origin_.imports.value_or(loaded_.settings.imports).empty()) {
        loaded_.warnings.push_back(broken_file_warning(done.error()));
        continue;
      }
      if (loaded_.settings.project_config) return done;
      loaded_.warnings.push_back(done.error().message);
    }
    return {};
  }

  result<void> read_project_file(const std::string& path, format_reader reader) {
    settings own{.tool_timeout = not_set};
    const auto first = loaded_.servers.size();
    if (auto done = read(path, reader, own); !done) return done;
    for (auto& entry : std::span{loaded_.servers}.subspan(first)) {
      entry.from_project = true;
      if (is_overlay(entry)) continue;
      if (!entry.startup_timeout && !startup_timeout_) entry.startup_timeout = own.startup_timeout;
      if (!entry.tool_timeout && !tool_timeout_ && own.tool_timeout != not_set)
        entry.tool_timeout = own.tool_timeout;
    }
    return {};
  }

  result<void> read(const std::string& path, format_reader reader, settings& target) {
    loaded_.files.push_back(path);
    auto content = read_config_file(path);
    if (!content) return content.error();
    if (content->kind == file_kind::missing) return {};
    const auto file = document::parse(std::move(content->bytes), path);
    return file ? add(*file, reader, target) : file.error();
  }

  /// Adds all of a file's servers, or on failure none.
  result<void> add(const document& file, format_reader reader, settings& target) {
    std::string problem;
    auto servers = reader(field{file, problem, loaded_.warnings, file.root()}, target);
    if (!problem.empty()) return config_error(problem);
    for (auto& entry : servers) {
      if (reader == read_troupe_file) choices_.erase(entry.name);
      if (!entry.imported_from.empty()) {
        choices_.emplace(entry.name, entry);
        continue;
      }
      unwrap(entry);
      // Such an entry would read these same files, and so start itself without end.
      if (!origin_.files.empty() || !offers_troupe(entry)) {
        loaded_.servers.push_back(std::move(entry));
      } else if (reader != read_claude_code_file) {
        loaded_.warnings.push_back(protocol::escape_line(
            file.path() + ": " + entry.name + " runs Troupe on these same files, and is left out"));
      }
    }
    return {};
  }

  config loaded_;
  load_options origin_;
  /// The entries that have `from`, by name.
  std::map<std::string, server_config> choices_;
  bool read_a_stream_ = false;
  /// From the environment.
  std::optional<milliseconds> startup_window_;
  std::optional<milliseconds> startup_timeout_;
  std::optional<milliseconds> tool_timeout_;
};

}  // namespace
}  // namespace troupe::configuration

namespace troupe {

result<config> load_config(const load_options& options) {
  return configuration::config_loader{options}.run();
}

result<config> load_config(const std::string& project_dir) {
  return load_config(load_options{.project_dir = project_dir});
}

}  // namespace troupe
