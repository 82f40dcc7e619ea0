#include "config/hosts/import.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <tuple>

#include "config/failure.hpp"
#include "config/fault.hpp"
#include "config/file/last_read.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/paths.hpp"
#include "config/policy/overlays.hpp"
#include "config/values/placeholders.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

/// Spells out in the entry what its own host does implicitly.
void prepare_for_import(entry_draft& draft) {
  if (draft.problem.empty()) draft.problem = draft.restriction;
  if (draft.imported_from != "codex") return;
  for (const auto& [name, text] : draft.env)
    if (name == text) draft.literal_env_keys.push_back(name);
  for (const auto& name : draft.passed_variables) draft.env.emplace(name, name);
}

/// Joins one host's files as that host does, but keeps what the project says apart from what the
/// user does, since it does not count until it is trusted.
class host_file_merger {
 public:
  host_file_merger(const host_format& host, const discovery_context& around)
      : host_(host), around_(around) {}

  void add(const host_location& location) {
    found_.files.push_back(location.path);
    auto content = read_config_file(location.path);
    if (content && content->kind == file_kind::missing) return;
    const auto file =
        content ? host_.parse(std::move(content->bytes), location.path) : content.error();
    const auto added = file ? add(*file, location) : file.error();
    if (added) return;
    auto failure = added.error();
    if (location.reader != nullptr) {
      failure.message += broken_rules_remark;
      found_.has_broken_rules = true;
      policies_.emplace_back(
          [problem = failure.message](server_config& entry, std::vector<std::string>&) {
            if (entry.problem.empty()) entry.problem = problem;
          },
          location);
    }
    found_.warnings.push_back(broken_file_warning(failure));
  }

  result<void> add(const document& file, const host_location& location) {
    std::string problem;
    const auto reader = location.reader != nullptr ? location.reader : host_.read;
    auto contents = reader(field{file, problem, found_.warnings, file.root()}, around_.project_dir);
    if (!problem.empty()) return config_error(problem);
    warn_if_empty(file);
    if (location.is_exclusive) {
      entries_.clear();
      positions_.clear();
      policies_.clear();
    }
    const bool from_project = location.owner == file_owner::project;
    const bool is_managed = location.owner == file_owner::administrator;
    for (auto& draft : contents.entries) {
      draft.from_project = from_project;
      if (!host_.is_troupe() && !file.path().ends_with("/.mcp.json"))
        draft.imported_from = host_.name;
      prepare_for_import(draft);
      // In Claude Code, the user's record of a project beats that project's own file.
      if (!draft.project.empty()) in_record_.insert(draft.name);
      if (from_project && in_record_.contains(draft.name)) continue;
      warn_of_rival(draft);
      keep(draft);
      // An administrator's file that comes after the project's has the last word there too.
      draft.from_project = true;
      if (is_managed && find(draft.name, true) != nullptr) keep(draft);
    }
    for (auto& policy : contents.policies) policies_.emplace_back(std::move(policy), location);
    if (!from_project) users_lists_.join(contents.lists, is_managed);
    all_lists_.join(contents.lists, is_managed);
    return {};
  }

  host_servers finish() && {
    for (auto& entry : entries_) {
      if (wraps_a_command(entry)) found_.adopted.insert(entry.name);
      if (is_wrapped(entry) && !entry.share) entry.share = wrapper_share(entry);
      unwrap(entry);
    }
    add_list_policies();
    for (const auto& [policy, location] : policies_) {
      apply(policy, location);
      (location.owner == file_owner::project ? found_.project_policies : found_.policies)
          .push_back(policy);
    }
    std::ranges::stable_sort(entries_, {}, &server_config::from_project);
    for (auto& entry : entries_) {
      if (offers_troupe(entry)) continue;
      if (!entry.from_project) drop_allowed_patterns(entry);
      if (entry.enabled) warn_of_empty_variables(entry);
      found_.servers.push_back(std::move(entry));
    }
    return std::move(found_);
  }

 private:
  void warn_if_empty(const document& file) {
    if (!file.root().empty() && !protocol::trim(file.text()).empty()) return;
    const auto warning =
        protocol::escape_line(file.path()) + ":1: " + std::string{empty_file_warning};
    if (std::ranges::count(found_.warnings, warning) == 0) found_.warnings.push_back(warning);
  }

  /// The project's files can allow only the project's own entries.
  void add_list_policies() {
    if (!all_lists_.allowed && all_lists_.denied.empty()) return;
    const auto policy = [&](const server_access_lists& for_the_users) -> entry_policy {
      return [for_the_users, all = all_lists_, environment = around_.environment](
                 server_config& entry, std::vector<std::string>&) {
        if (!(entry.from_project ? all : for_the_users).admit(entry, environment))
          entry.enabled = false;
      };
    };
    policies_.emplace_back(policy(users_lists_), host_location{});
    policies_.emplace_back(policy(all_lists_), host_location{.owner = file_owner::project});
  }

  const server_config* find(const std::string& name, bool from_project) const {
    const auto found = positions_.find({name, from_project});
    return found == positions_.end() ? nullptr : &entries_[found->second];
  }

  void keep(const entry_draft& draft) {
    keep_whole(draft.is_overlay ? completed(draft) : server_config{draft});
  }

  void keep_whole(server_config entry) {
    const auto [place, fresh] =
        positions_.emplace(std::pair{entry.name, entry.from_project}, entries_.size());
    (fresh ? entries_.emplace_back() : entries_[place->second]) = std::move(entry);
  }

  /// The user's files of these hosts are editions and profiles, and not layers.
  void warn_of_rival(const server_config& entry) {
    const auto* rival = find(entry.name, entry.from_project);
    const bool has_editions =
        host_.name == "vscode" || (host_.name == "windsurf" && !entry.from_project);
    if (rival == nullptr || !has_editions) return;
    if (std::tie(rival->command, rival->args, rival->env, rival->url, rival->sandbox) !=
        std::tie(entry.command, entry.args, entry.env, entry.url, entry.sandbox))
      found_.warnings.push_back(conflict_warning(*rival, entry));
  }

  /// Makes its `{file:...}`s mean the same from any other file.
  void anchor_files(server_config& entry) const {
    const auto anchor = [&](std::string& text) {
      text = replace_placeholders(entry.syntax, text, [&](const placeholder& found) {
        return found.what == placeholder::kind::file
                   ? "{file:" + file_named(found, entry, around_.environment) + '}'
                   : std::string{found.text};
      });
    };
    for (auto* text : {&entry.command, &entry.url, &entry.oauth.client_secret}) anchor(*text);
    for (auto& word : entry.args) anchor(word);
    for (auto* values : {&entry.env, &entry.headers})
      for (auto& [name, text] : *values) anchor(text);
  }

  server_config completed(const entry_draft& change) const {
    const auto* earlier = find(change.name, change.from_project);
    if (earlier == nullptr) earlier = find(change.name, false);
    const bool has_target = !change.command.empty() || !change.url.empty();
    if (earlier == nullptr || !change.problem.empty() ||
        (has_target && change.transport != earlier->transport)) {
      server_config alone = change;
      if (const auto flaw = find_fault(alone); flaw && alone.problem.empty())
        alone.problem = protocol::escape_line(alone.source + ": " + alone.name) + ' ' + flaw->what;
      return alone;
    }
    auto whole = *earlier;
    anchor_files(whole);
    whole.source = change.source;
    if (has_target) {
      whole.command = change.command;
      whole.args = change.args;
      whole.url = change.url;
    }
    if (change.oauth != oauth_config{}) whole.oauth = change.oauth;
    whole.from_project = change.from_project;
    if (change.has_switch) whole.enabled = change.enabled;
    if (!change.cwd.empty()) whole.cwd = change.cwd;
    if (change.startup_timeout) whole.startup_timeout = change.startup_timeout;
    if (change.tool_timeout) whole.tool_timeout = change.tool_timeout;
    for (const auto& [name, value] : change.env) whole.env[name] = value;
    for (const auto& [name, value] : change.headers) whole.headers[name] = value;
    return whole;
  }

  /// A project's policy changes a server of the user's by way of a copy, which awaits trust.
  void apply(const entry_policy& policy, const host_location& location) {
    std::vector<server_config> copies;
    for (auto& entry : entries_) {
      if (entry.from_project || location.owner != file_owner::project) {
        policy(entry, found_.warnings);
      } else if (find(entry.name, true) == nullptr) {
        auto copy = entry;
        policy(copy, found_.warnings);
        if (copy != entry) copies.emplace_back(std::move(copy)).from_project = true;
      }
    }
    for (auto& copy : copies) keep_whole(std::move(copy));
  }

  void warn_of_empty_variables(const server_config& entry) {
    const auto syntax = entry.syntax;
    if (syntax != value_syntax::vscode && syntax != value_syntax::windsurf &&
        syntax != value_syntax::gemini && syntax != value_syntax::opencode)
      return;
    for (const auto& name : unset_variables(entry, around_.environment))
      found_.warnings.push_back(empty_variable_warning(entry, name));
  }

  const host_format& host_;
  const discovery_context& around_;
  host_servers found_;
  std::vector<server_config> entries_;
  /// In `entries_`, by name and by whether it is the project's.
  std::map<std::pair<std::string, bool>, std::size_t> positions_;
  std::set<std::string> in_record_;
  server_access_lists users_lists_;
  server_access_lists all_lists_;
  std::vector<std::pair<entry_policy, host_location>> policies_;
};

bool is_one_of_files(const std::string& path, const std::vector<std::string>& others) {
  return std::ranges::any_of(others, [&](const std::string& other) {
    std::error_code ignored;
    return std::filesystem::equivalent(path, other, ignored);
  });
}

}  // namespace

host_servers import_host(const host_format& host, const discovery_context& around,
                         const std::vector<std::string>& skipped) {
  host_file_merger assembly{host, around};
  // With the home folder as the project, a file of the user's comes up twice.
  auto seen = skipped;
  for (const auto& location : host.locate(around)) {
    if (!is_one_of_files(location.path, seen)) assembly.add(location);
    if (location.owner == file_owner::user) seen.push_back(location.path);
  }
  return std::move(assembly).finish();
}

result<host_servers> import_file(const host_format& host, const document& file,
                                 const discovery_context& around) {
  host_file_merger assembly{host, around};
  if (const auto added = assembly.add(file, {file.path()}); !added) return added.error();
  return std::move(assembly).finish();
}

std::vector<std::string> own_warnings(const config& loaded) {
  if (!loaded.origin) return loaded.warnings;
  auto files = loaded.origin->files;
  if (files.empty()) {
    files = {shared_project_config_path(loaded.project_dir),
             project_config_path(loaded.project_dir)};
    if (const auto own = user_config_path(loaded.environment.value_or(string_map{})))
      files.push_back(*own);
  }
  // A warning about one file starts with its path.
  auto warnings = loaded.warnings;
  std::erase_if(warnings, [&](const std::string& warning) {
    return std::ranges::none_of(files, [&](const std::string& file) {
      return warning.starts_with(protocol::escape_line(file) + ':');
    });
  });
  return warnings;
}

std::string broken_file_warning(const error& failure) {
  return failure.message + std::string{broken_file_ending};
}

std::string empty_variable_warning(const server_config& entry, const std::string& variable) {
  return protocol::escape_line(entry.source + ": " + entry.name + " uses the variable " + variable +
                               ", which is not set");
}

}  // namespace troupe::configuration
