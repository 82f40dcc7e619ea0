#include "services/chat/engines/account_files.hpp"
#include "services/chat/engines/claude/driver.hpp"

namespace troupe::services {
namespace {

login_rules claude_login_rules() {
  return {.arguments = {"auth", "login"},
          .account_variables = {"ANTHROPIC_*API_KEY",
                                "ANTHROPIC_*_TOKEN*",
                                "ANTHROPIC_*WORKSPACE_ID",
                                "ANTHROPIC_CONFIG_DIR",
                                "ANTHROPIC_CUSTOM_HEADERS",
                                "ANTHROPIC_FEDERATION_RULE_ID",
                                "ANTHROPIC_ORGANIZATION_ID",
                                "ANTHROPIC_PROFILE",
                                "ANTHROPIC_UNIX_SOCKET",
                                "AWS_BEARER_TOKEN_BEDROCK",
                                "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
                                "CLAUDE_CODE_HOST_AUTH_*",
                                "CLAUDE_CODE_HOST_CREDS_FILE",
                                "CLAUDE_CODE_OAUTH_*",
                                "CLAUDE_CODE_USE_ANTHROPIC_*",
                                "CLAUDE_CODE_USE_BEDROCK",
                                "CLAUDE_CODE_USE_FOUNDRY",
                                "CLAUDE_CODE_USE_GATEWAY*",
                                "CLAUDE_CODE_USE_MANTLE",
                                "CLAUDE_CODE_USE_VERTEX"},
          .endpoint_variables = {"ANTHROPIC_*BASE_URL", "ANTHROPIC_*_HOST",
                                 "ANTHROPIC_FOUNDRY_RESOURCE", "AWS_ENDPOINT_URL_BEDROCK*",
                                 "*CLAUDE_*_BASE_URL", "CLAUDE_CODE_CUSTOM_OAUTH_URL",
                                 "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_LOCAL_OAUTH_*",
                                 "USE_LOCAL_OAUTH", "USE_STAGING_OAUTH"},
          .files = {{".credentials.json", "\":"},
                    {".claude.json", "\"primaryApiKey\""},
                    {"settings.json", "\"apiKeyHelper\""},
                    {"settings.json", "\"ANTHROPIC_A"}}};
}

string_map claude_folder_variables(const engine_setup& setup) {
  return {{"CLAUDE_CONFIG_DIR", setup.account_dir}};
}

bool delete_claude_session(const std::string& account_dir, const std::string& session) {
  delete_files_named_after(account_dir, session);
  return true;
}

}  // namespace

engine_definition claude_definition() {
  return {.name = "claude",
          .title = "Claude Code",
          .npm_package = "@anthropic-ai/claude-code",
          .login = claude_login_rules(),
          .instructions = instruction_files::claude_first,
          .folder_variables = claude_folder_variables,
          .prepare_account = claude_driver::prepare_account,
          .make_driver = make_driver<claude_driver>,
          .delete_session = delete_claude_session};
}

}  // namespace troupe::services
