#include "services/chat/engines/acp/agents.hpp"

#include "config/policy/engine_code.hpp"
#include "services/chat/engines/account_files.hpp"
#include "services/chat/engines/acp/driver.hpp"

namespace troupe::services {
namespace {

template <acp_driver::launch_rule Adapt>
std::shared_ptr<engine_driver> make_acp_driver(engine_context context, engine_setup setup,
                                               std::shared_ptr<engine_output> output) {
  return std::make_shared<acp_driver>(std::move(context), std::move(setup), std::move(output),
                                      Adapt);
}

/// Gemini CLI names a conversation's file after the first part of its id.
bool delete_acp_session(const std::string& account_dir, const std::string& session) {
  const auto ending = '-' + session.substr(0, 8) + ".jsonl";
  const auto fits = [&](const std::string& name) {
    return name.find(session) != std::string::npos ||
           (name.starts_with("session-") && name.ends_with(ending));
  };
  delete_files_if(account_dir, fits, 5);
  return true;
}

/// Troupe cannot know which files an agent of the user's choice obeys, so those of any agent count.
std::vector<std::string> settings_of_any_agent(const std::string& folder,
                                               const string_map& environment) {
  return configuration::files_in_or_above(
      folder, environment,
      {".claude", ".cline", ".codex", ".cursor", ".env", ".gemini", ".github/copilot",
       ".github/extensions", ".github/hooks", ".goose", ".kimi", ".mcp.json", ".opencode", ".qwen",
       "opencode.json", "opencode.jsonc"});
}

engine_definition with_acp_defaults(engine_definition agent) {
  agent.can_fork = false;
  agent.delete_session = delete_acp_session;
  return agent;
}

/// In its default mode, a model decides which requests the user sees.
void launch_codex(const engine_setup& /*setup*/, protocol::launch& program) {
  program.environment["INITIAL_AGENT_MODE"] = "read-only";
}

/// It connects to no MCP server in a folder that it does not trust. Troupe has checked that an
/// untrusted folder has no settings for it.
void launch_gemini(const engine_setup& /*setup*/, protocol::launch& program) {
  program.args = {"--acp", "--approval-mode=default"};
  program.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true";
  program.environment.emplace("GEMINI_CLI_NO_RELAUNCH", "true");
}

void launch_copilot(const engine_setup& /*setup*/, protocol::launch& program) {
  program.args = {"--acp"};
  program.environment.erase("COPILOT_ALLOW_ALL");
}

void launch_qwen(const engine_setup& /*setup*/, protocol::launch& program) {
  program.args = {"--acp", "--approval-mode=default"};
}

}  // namespace

engine_definition codex_definition() {
  return with_acp_defaults(
      {.name = "codex",
       .title = "Codex",
       .npm_package = "@agentclientprotocol/codex-acp",
       .command = "codex-acp",
       .login = {.arguments = {"cli", "login"},
                 .account_variables = {"CODEX_API_KEY", "OPENAI_API_KEY", "DEFAULT_AUTH_REQUEST"},
                 .endpoint_variables = {"OPENAI_BASE_URL", "CODEX_CONFIG", "MODEL_PROVIDER"},
                 .files = {{"auth.json", "\":"}}},
       .project_code =
           [](const std::string& folder, const string_map& environment) {
             return configuration::files_in_or_above(folder, environment, {".codex"});
           },
       .folder_variables =
           [](const engine_setup& setup) {
             return string_map{{"CODEX_HOME", setup.account_dir}};
           },
       .make_driver = make_acp_driver<launch_codex>});
}

engine_definition gemini_definition() {
  return with_acp_defaults(
      {.name = "gemini",
       .title = "Gemini CLI",
       .npm_package = "@google/gemini-cli",
       .login = {.account_variables = {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_*",
                                       "GOOGLE_CLOUD_ACCESS_TOKEN"},
                 .endpoint_variables = {"GOOGLE_*_BASE_URL", "CODE_ASSIST_ENDPOINT"},
                 .files = {{".gemini/oauth_creds.json", "\":"}}},
       .project_code =
           [](const std::string& folder, const string_map& environment) {
             return configuration::files_in_or_above(folder, environment, {".gemini", ".env"});
           },
       .folder_variables =
           [](const engine_setup& setup) {
             return string_map{{"GEMINI_CLI_HOME", setup.account_dir}};
           },
       .make_driver = make_acp_driver<launch_gemini>});
}

engine_definition copilot_definition() {
  return with_acp_defaults(
      {.name = "copilot",
       .title = "Copilot CLI",
       .npm_package = "@github/copilot",
       .login = {.arguments = {"login"},
                 .account_variables = {"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN",
                                       "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"},
                 .endpoint_variables = {"COPILOT_PROVIDER_*", "COPILOT_API_URL"}},
       .project_code =
           [](const std::string& folder, const string_map& environment) {
             return configuration::files_in_or_above(
                 folder, environment, {".github/hooks", ".github/copilot", ".github/extensions"});
           },
       .folder_variables =
           [](const engine_setup& setup) {
             return string_map{{"COPILOT_HOME", setup.account_dir}};
           },
       .make_driver = make_acp_driver<launch_copilot>});
}

engine_definition qwen_definition() {
  return with_acp_defaults(
      {.name = "qwen",
       .title = "Qwen Code",
       .npm_package = "@qwen-code/qwen-code",
       .login = {.endpoint_variables = {"*_BASE_URL"},
                 .takes_any_credential = true,
                 .files = {{"oauth_creds.json", "\":"}}},
       .project_code =
           [](const std::string& folder, const string_map& environment) {
             return configuration::files_in_or_above(folder, environment, {".qwen", ".env"});
           },
       .folder_variables =
           [](const engine_setup& setup) {
             return string_map{{"QWEN_HOME", setup.account_dir}};
           },
       .make_driver = make_acp_driver<launch_qwen>});
}

engine_definition other_acp_definition() {
  return with_acp_defaults({.title = "The agent",
                            .project_code = settings_of_any_agent,
                            .folder_variables = [](const engine_setup&) { return string_map{}; },
                            .make_driver = make_acp_driver<nullptr>});
}

}  // namespace troupe::services
