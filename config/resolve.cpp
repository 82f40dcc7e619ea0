#include "config/resolve.hpp"

#include <algorithm>
#include <filesystem>

#include "config/failure.hpp"
#include "config/fault.hpp"
#include "config/file/read.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/redact.hpp"
#include "config/secrets/secret_set.hpp"
#include "config/values/command_line.hpp"
#include "config/values/env_file.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/placeholders.hpp"
#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

/// Gives what a command printed, if that is known.
using command_output = std::function<std::optional<std::string>(const std::string&)>;

/// Only a command that starts as a path counts. Otherwise a project could capture a user's
/// `npx -y @scope/pkg` with a folder called `npx -y @scope`.
bool is_path_to_file(const std::string& command, const fs::path& cwd) {
  std::error_code ignored;
  return command.find('/') < command.find_first_of(" \t") && fs::exists(cwd / command, ignored);
}

bool is_authorization(const string_map::value_type& header) {
  return protocol::equals_ignoring_case(header.first, "Authorization");
}

bool has_own_credentials(const server_config& resolved) {
  const auto address = protocol::parse_url(resolved.url);
  return std::ranges::any_of(resolved.headers, is_authorization) ||
         (address && !address->user_info.empty());
}

/// Goes on after a failure, with empty values, and reports the first.
class resolver {
 public:
  resolver(const server_config& entry, const resolve_context& context, command_output output)
      : entry_(entry), context_(context), output_(std::move(output)) {}

  result<protocol::launch> run() && {
    if (!entry_.problem.empty()) return config_error(entry_.problem);
    server_config resolved{.name = entry_.name, .transport = entry_.transport};
    protocol::launch launch{.transport = entry_.transport, .cwd = context_.project_dir};
    if (entry_.transport == transport_kind::stdio) {
      resolve_process(resolved, launch);
      if (entry_.use_oauth) resolve_access(launch, true);
    } else if (entry_.transport == transport_kind::in_process) {
      resolved.command = entry_.command;
    } else {
      resolve_remote(resolved);
      resolve_access(launch, entry_.use_oauth || !has_own_credentials(resolved));
    }
    if (failure_) return *failure_;
    // Variables and commands can bring in what the entry itself was checked for.
    if (const auto found = find_fault(resolved)) return config_error(describe(*found));

    launch.command = std::move(resolved.command);
    launch.args = std::move(resolved.args);
    launch.url = std::move(resolved.url);
    launch.headers = std::move(resolved.headers);
    launch.secrets = secrets_.values();
    return launch;
  }

 private:
  void resolve_process(server_config& resolved, protocol::launch& launch) {
    if (!entry_.cwd.empty()) launch.cwd = resolved.cwd = project_path("cwd", entry_.cwd);
    if (entry_.inherit_env) launch.environment = context_.environment;
    for (const auto& [name, value] : launch.environment)
      if (is_credential_name(name) && !is_harmless("", value)) secrets_.add_fetched(name, value);
    if (entry_.inherit_env && !entry_.source.empty()) add_to_ancestry(entry_, launch.environment);
    if (!entry_.env_file.empty()) add_env_file(launch.environment);
    for (const auto& [name, text] : entry_.env) {
      if (auto value = named_value("env", name, text, is_literal_env(entry_, name)))
        launch.environment[name] = resolved.env[name] = std::move(*value);
    }

    auto words = command_words(launch.cwd);
    words.insert(words.end(), entry_.args.begin(), entry_.args.end());
    resolved.command = path("command", words.front());
    for (std::size_t index = 1; index < words.size(); ++index) {
      resolved.args.push_back(expanded("args", words[index]));
      secrets_.add_parts(find_credentials(words[index - 1], resolved.args.back()));
    }
  }

  void resolve_remote(server_config& resolved) {
    resolved.url = protocol::trim(expanded("url", entry_.url));
    secrets_.add_parts(find_credentials(resolved.url));
    for (const auto& [name, text] : entry_.headers)
      if (const auto value = named_value("headers", name, text, entry_.literal_headers))
        resolved.headers[name] = protocol::trim(*value);
    if (entry_.bearer_token_variable.empty()) return;
    const std::string token{protocol::trim(variable(entry_.bearer_token_variable).value_or(""))};
    if (token.empty())
      fail("bearerTokenEnvVar",
           "names " + masked(entry_).bearer_token_variable + ", which is not set or is empty");
    secrets_.add_output(token);
    std::erase_if(resolved.headers, is_authorization);
    resolved.headers["Authorization"] = "Bearer " + token;
  }

  void resolve_access(protocol::launch& launch, bool with_oauth) {
    launch.network = protocol::network_from([this](std::string_view name) { return peek(name); });
    secrets_.add_parts(find_credentials(launch.network.http_proxy));
    secrets_.add_parts(find_credentials(launch.network.https_proxy));
    if (!entry_.ca_file.empty()) launch.network.ca_file = project_path("caFile", entry_.ca_file);
    launch.oauth.applies = with_oauth;
    if (!with_oauth) return;
    for (const auto& [key, member, kind] : oauth_values) {
      const auto& text = entry_.oauth.*member;
      auto& value = launch.oauth.config.*member;
      if (text.empty()) continue;
      if (kind == oauth_value::secret) {
        value = named_value("oauth", key, text, false).value_or("");
        secrets_.add_output(value);
      } else {
        value = expanded(std::string{"oauth."} + key, text);
      }
    }
  }

  void add_env_file(string_map& environment) {
    const auto variables = read_env_file(project_path("envFile", entry_.env_file));
    if (!variables) return fail("envFile", variables.error().message);
    for (const auto& [name, value] : *variables) {
      secrets_.add_fetched(name, value);
      environment[name] = value;
    }
  }

  /// Splits before expanding, so that a variable's spaces and quotes stay within one word.
  std::vector<std::string> command_words(const fs::path& cwd) {
    const bool is_exact = entry_.syntax == value_syntax::literal && entry_.imported_from.empty();
    if (is_exact || !entry_.args.empty() ||
        entry_.command.find_first_of(" \t") == std::string::npos ||
        is_path_to_file(path("command", entry_.command), cwd))
      return {entry_.command};
    auto words = split_command_line(entry_.command);
    if (!words) fail("command", words.error().message);
    return words && !words->empty() ? std::move(*words) : std::vector<std::string>{""};
  }

  /// A value of `env` or `headers`; none if it is to be left out.
  std::optional<std::string> named_value(const std::string& map, const std::string& name,
                                         const std::string& text, bool literal) {
    const auto key = map + "." + protocol::escape_line(name);
    const bool indirect = !literal && entry_.syntax == value_syntax::troupe;
    std::string value;
    if (indirect && text.starts_with('!')) {
      value = printed(key, expanded(key, protocol::trim(std::string_view{text}.substr(1))));
    } else if (auto named = indirect && is_variable_name(text) ? variable(text) : std::nullopt) {
      value = std::move(*named);
    } else {
      value = literal ? text : expanded(key, text);
    }
    const bool may_vanish = indirect || (map == "headers" && is_other_hosts(entry_.syntax));
    if (may_vanish && value.empty()) return std::nullopt;
    secrets_.add_named(name, protocol::trim(value));
    return value;
  }

  std::string printed(const std::string& key, const std::string& command) {
    if (command.empty()) fail(key, "has no command after its !");
    if (command.find('\0') != std::string::npos) fail(key, "has a NUL character");
    const auto output = output_(command);
    if (!output) fail(key, "needs the output of a command that has not run");
    std::string value{protocol::trim(output.value_or(""))};
    secrets_.add_output(value);
    return value;
  }

  std::string project_path(const std::string& key, const std::string& text) {
    const auto relative = path(key, text);
    if (relative.empty() || relative == ".") return context_.project_dir;
    return fs::path{context_.project_dir} / relative;
  }

  std::string path(const std::string& key, const std::string& text) {
    if (text == "~" || text.starts_with("~/")) {
      if (entry_.syntax == value_syntax::troupe) return expanded(key, "${HOME}" + text.substr(1));
      if (entry_.syntax == value_syntax::vscode)
        return expanded(key, "${userHome}" + text.substr(1));
    }
    return expanded(key, text);
  }

  std::string expanded(const std::string& key, std::string_view text) {
    if (entry_.syntax == value_syntax::literal) return std::string{text};
    if (is_other_hosts(entry_.syntax))
      return replace_placeholders(entry_.syntax, text,
                                  [&](const placeholder& found) { return filled(key, found); });
    auto value = expand(text, [this](std::string_view name) { return variable(name); });
    if (value) return std::move(*value);
    fail(key, value.error().message);
    return {};
  }

  std::string filled(const std::string& key, const placeholder& found) {
    switch (found.what) {
      case placeholder::kind::variable:
        return filled_variable(key, found);
      case placeholder::kind::file:
        return file_text(key, file_named(found, entry_, context_.environment));
      case placeholder::kind::project:
        return context_.project_dir;
      case placeholder::kind::project_name:
        return fs::path{context_.project_dir}.filename();
      case placeholder::kind::separator:
        return "/";
      case placeholder::kind::private_value:
        break;
    }
    fail(key, "has " + protocol::escape_line(found.text) + ", which only its own host can fill in");
    return {};
  }

  std::string filled_variable(const std::string& key, const placeholder& found) {
    if (auto value = variable(found.name)) return std::move(*value);
    if (found.fallback) return std::string{*found.fallback};
    const bool is_gemini = entry_.syntax == value_syntax::gemini;
    if (found.empty_if_unset || (is_gemini && key.starts_with("env."))) return {};
    // As in `sh -c 'echo $line'`, this may be meant for the program.
    if (is_gemini && key == "args" && !found.text.ends_with('}')) return std::string{found.text};
    fail(key, "needs the variable " + protocol::escape_line(found.name) + ", which is not set");
    return {};
  }

  std::string file_text(const std::string& key, const std::string& file) {
    const auto content = read_file(file);
    if (!content || content->kind == file_kind::missing) {
      fail(key, "needs the file " + (content ? protocol::escape_line(file) + ", which is missing"
                                             : content.error().message));
      return {};
    }
    std::string value{protocol::trim(content->bytes)};
    secrets_.add_output(value);
    return value;
  }

  std::optional<std::string> variable(std::string_view name) {
    // One that is inherited would be that of whichever project started this process.
    if (entry_.syntax == value_syntax::claude_code && name == "CLAUDE_PROJECT_DIR")
      return context_.project_dir;
    auto value = peek(name);
    if (value) secrets_.add_fetched(name, protocol::trim(*value));
    return value;
  }

  /// A variable that is no secret as a whole.
  std::optional<std::string> peek(std::string_view name) const {
    if (auto value = context_.lookup ? context_.lookup(name) : std::nullopt) return value;
    const auto found = context_.environment.find(name);
    return found != context_.environment.end() ? std::optional{found->second} : std::nullopt;
  }

  void fail(const std::string& key, const std::string& what) {
    if (!failure_) failure_ = config_error(key + " " + what);
  }

  const server_config& entry_;
  const resolve_context& context_;
  command_output output_;
  secret_set secrets_;
  std::optional<error> failure_;
};

}  // namespace

result<std::vector<std::string>> commands_needed(const server_config& entry,
                                                 const resolve_context& context) {
  // A dry run, so that no command runs for an entry that would fail anyway.
  std::vector<std::string> commands;
  const auto note = [&](const std::string& command) {
    if (std::ranges::count(commands, command) == 0) commands.push_back(command);
    return std::string{};
  };
  if (auto launch = resolver{entry, context, note}.run(); !launch) return launch.error();
  return commands;
}

result<protocol::launch> resolve(const server_config& entry, const resolve_context& context,
                                 const string_map& outputs) {
  const auto look_up = [&](const std::string& command) -> std::optional<std::string> {
    const auto found = outputs.find(command);
    if (found == outputs.end()) return std::nullopt;
    return found->second;
  };
  return resolver{entry, context, look_up}.run();
}

}  // namespace troupe::configuration
