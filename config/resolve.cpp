#include "config/resolve.hpp"

#include <algorithm>
#include <filesystem>

#include "config/failure.hpp"
#include "config/fault.hpp"
#include "config/hosts/wrapped.hpp"
#include "config/launchers/guard.hpp"
#include "config/policy/inheritance.hpp"
#include "config/policy/sandbox.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/redact.hpp"
#include "config/secrets/secret_set.hpp"
#include "config/values/command_line.hpp"
#include "config/values/env_file.hpp"
#include "config/values/expander.hpp"
#include "config/values/headers_helper.hpp"
#include "config/values/oauth_fields.hpp"
#include "config/values/sandbox_fields.hpp"
#include "config/values/variables.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::configuration {
namespace {

namespace fs = std::filesystem;

/// Stands for what a command would print, which may be a value or an object of headers.
constexpr std::string_view dry_run_output = "{}";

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

bool refers_to_project(const server_config& entry) {
  const auto names_it = [&](const std::string& text) {
    return has_placeholder(entry.syntax, text, placeholder::kind::project);
  };
  return variables_named_by(entry).contains("PWD") || names_it(entry.command) ||
         names_it(entry.cwd) || names_it(entry.env_file) ||
         std::ranges::any_of(entry.args, names_it) ||
         std::ranges::any_of(entry.env, names_it, &string_map::value_type::second);
}

/// Makes a launch of an entry, field by field.
class launch_resolver {
 public:
  launch_resolver(const server_config& entry, const resolve_context& context, command_output output)
      : entry_(entry), context_(context), values_(entry, context, std::move(output), secrets_) {}

  const project_code& from_project() const { return from_project_; }

  result<protocol::launch> run() {
    if (!entry_.problem.empty()) return config_error(entry_.problem);
    server_config resolved{.name = entry_.name,
                           .transport = entry_.transport,
                           .sandbox = entry_.sandbox,
                           .memory_limit = entry_.memory_limit};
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
    if (resolved.sandbox) resolve_sandbox(*resolved.sandbox);
    if (values_.failure()) return *values_.failure();
    // Variables and commands can bring in what the entry itself was checked for.
    if (const auto found = find_fault(resolved)) return config_error(describe(*found));

    launch.command = std::move(resolved.command);
    launch.args = std::move(resolved.args);
    launch.url = std::move(resolved.url);
    launch.headers = std::move(resolved.headers);
    launch.secrets = secrets_.values();
    if (context_.policy.distrusts_folder) guard(launch);
    if (from_project_.needs_trust) return error{errc::untrusted, describe(from_project_)};
    launch.confined.memory_limit = entry_.memory_limit.value_or(0);
    const auto planned = resolved.sandbox
                             ? plan_sandbox(entry_, *resolved.sandbox, context_, launch)
                             : result<void>{};
    if (!planned) return planned.error();
    return launch;
  }

 private:
  void guard(protocol::launch& launch) {
    const project_file_lookup project{context_.project_dir, context_.environment,
                                      refers_to_project(entry_)};
    // The first can set `NODE_OPTIONS` or `PATH`, and the second decides which certificates are
    // accepted.
    for (const auto* file : {&entry_.env_file, &entry_.ca_file})
      if (auto path = project.file(values_.path("", *file)); !path.empty())
        from_project_ = {std::move(path), true};
    if (from_project_.needs_trust || entry_.transport != transport_kind::stdio) return;
    const auto cwd = values_.path("cwd", entry_.cwd);
    from_project_ =
        keep_project_code_out(launch, cwd.empty() ? project : project.entering(cwd), context_);
    if (!from_project_.path.empty())
      launch.withheld_note += "\nit was kept from the project's code, such as \"" +
                              protocol::escape_line(from_project_.path) +
                              "\"; if it needs that, run: troupe trust --folder";
  }

  void inherit_variables(protocol::launch& launch) {
    launch.environment = context_.environment;
    for (const auto& [name, value] : launch.environment)
      if (is_credential_name(name) && !is_harmless("", value)) secrets_.add_fetched(name, value);
    // On a node, the environment is not the one that the policy was made for.
    const auto withheld =
        withheld_variables(entry_, context_.environment,
                           private_variables(context_.environment, context_.policy.private_names));
    for (const auto& name : withheld) launch.environment.erase(name);
    for (const auto& name : invalidated_variables(entry_, withheld))
      launch.environment[name] = invalid_secret;
    if (!withheld.empty())
      launch.withheld_note += "\nit was not given " + describe_variables(withheld) +
                              "; to pass one on, " + way_to_pass_on(entry_, withheld.front());
    if (!entry_.source.empty()) add_to_ancestry(entry_, launch.environment);
  }

  void resolve_process(server_config& resolved, protocol::launch& launch) {
    if (!entry_.cwd.empty()) launch.cwd = resolved.cwd = values_.project_path("cwd", entry_.cwd);
    if (entry_.inherit_env) inherit_variables(launch);
    if (!entry_.env_file.empty()) add_env_file(launch.environment);
    for (const auto& [name, text] : entry_.env) {
      launch.environment.erase(name);
      if (auto value = values_.named_value("env", name, text, is_literal_env(entry_, name)))
        launch.environment[name] = resolved.env[name] = std::move(*value);
    }

    auto words = command_words(launch.cwd);
    words.insert(words.end(), entry_.args.begin(), entry_.args.end());
    resolved.command = values_.path("command", words.front());
    for (std::size_t index = 1; index < words.size(); ++index) {
      resolved.args.push_back(values_.expanded("args", words[index]));
      secrets_.add_parts(find_credentials(words[index - 1], resolved.args.back()));
    }
  }

  /// A path that a variable has left empty stays so, and is refused rather than mean the project.
  void resolve_sandbox(sandbox_config& sandbox) {
    for (const auto& [key, member] : sandbox_lists)
      for (auto& path : sandbox.*member) {
        path = values_.path(std::string{"sandbox."} + key, path);
        if (!path.empty()) path = fs::path{context_.project_dir} / path;
      }
  }

  void resolve_remote(server_config& resolved) {
    resolved.url = protocol::trim(values_.expanded("url", entry_.url));
    secrets_.add_parts(find_credentials(resolved.url));
    for (const auto& [name, text] : entry_.headers) {
      if (&text == headers_helper_of(entry_)) continue;
      if (const auto value = values_.named_value("headers", name, text, entry_.literal_headers))
        resolved.headers[name] = protocol::trim(*value);
    }
    for (const auto& printed : values_.helper_headers(resolved.url)) {
      std::erase_if(resolved.headers, [&](const auto& header) {
        return protocol::equals_ignoring_case(header.first, printed.first);
      });
      resolved.headers[printed.first] = protocol::trim(printed.second);
    }
    if (entry_.bearer_token_variable.empty()) return;
    const std::string token{
        protocol::trim(values_.variable(entry_.bearer_token_variable).value_or(""))};
    if (token.empty())
      values_.fail("bearerTokenEnvVar", "names " + masked(entry_).bearer_token_variable +
                                            ", which is not set or is empty");
    secrets_.add_output(token);
    std::erase_if(resolved.headers, is_authorization);
    resolved.headers["Authorization"] = "Bearer " + token;
  }

  void resolve_access(protocol::launch& launch, bool with_oauth) {
    launch.network =
        protocol::network_from([this](std::string_view name) { return values_.peek(name); });
    secrets_.add_parts(find_credentials(launch.network.http_proxy));
    secrets_.add_parts(find_credentials(launch.network.https_proxy));
    if (!entry_.ca_file.empty())
      launch.network.ca_file = values_.project_path("caFile", entry_.ca_file);
    launch.oauth.applies = with_oauth;
    if (!with_oauth) return;
    launch.oauth.config.send_resource = entry_.oauth.send_resource;
    launch.oauth.config.authorization_params = entry_.oauth.authorization_params;
    for (const auto& [key, member, kind] : oauth_values) {
      const auto& text = entry_.oauth.*member;
      auto& value = launch.oauth.config.*member;
      if (text.empty()) continue;
      if (kind == oauth_value::secret) {
        value = values_.named_value("oauth", key, text, false).value_or("");
        secrets_.add_output(value);
      } else {
        value = values_.expanded(std::string{"oauth."} + key, text);
      }
    }
  }

  void add_env_file(string_map& environment) {
    const auto variables = read_env_file(values_.project_path("envFile", entry_.env_file));
    if (!variables) return values_.fail("envFile", variables.error().message);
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
        is_path_to_file(values_.path("command", entry_.command), cwd))
      return {entry_.command};
    auto words = split_command_line(entry_.command);
    if (!words) values_.fail("command", words.error().message);
    return words && !words->empty() ? std::move(*words) : std::vector<std::string>{""};
  }

  const server_config& entry_;
  const resolve_context& context_;
  secret_set secrets_;
  value_expander values_;
  project_code from_project_;
};

}  // namespace

result<std::vector<std::string>> commands_needed(const server_config& entry,
                                                 const resolve_context& context) {
  // A dry run, so that no command runs for an entry that would fail anyway.
  std::vector<std::string> commands;
  const auto note = [&](const std::string& command) {
    if (std::ranges::count(commands, command) == 0) commands.push_back(command);
    return std::string{dry_run_output};
  };
  if (auto launch = launch_resolver{entry, context, note}.run(); !launch) return launch.error();
  return commands;
}

project_code project_code_of(const server_config& entry, const resolve_context& context) {
  launch_resolver dry_run{entry, context,
                          [](const std::string&) { return std::string{dry_run_output}; }};
  static_cast<void>(dry_run.run());
  return dry_run.from_project();
}

std::string describe(const project_code& needed) {
  return "would take code or settings from \"" + protocol::escape_line(needed.path) +
         "\" in this folder, which is not trusted";
}

result<protocol::launch> resolve(const server_config& entry, const resolve_context& context,
                                 const string_map& outputs) {
  const auto look_up = [&](const std::string& command) -> std::optional<std::string> {
    const auto found = outputs.find(command);
    if (found == outputs.end()) return std::nullopt;
    return found->second;
  };
  return launch_resolver{entry, context, look_up}.run();
}

}  // namespace troupe::configuration
