#include "config/policy/engine_code.hpp"
#include "services/chat/engines/account_files.hpp"
#include "services/chat/engines/opencode/driver.hpp"
#include "services/chat/engines/opencode/session_files.hpp"
#include "services/chat/engines/opencode/shell.hpp"

namespace troupe::services {
namespace {

login_rules opencode_login_rules() {
  return {.arguments = {"auth", "login"},
          .account_variables = {"AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
                                "AWS_CONTAINER_CREDENTIALS_*", "AZURE_*RESOURCE_NAME",
                                "CLOUDFLARE_*_ID", "DATABRICKS_HOST", "GOOGLE_CLOUD_PROJECT",
                                "GOOGLE_VERTEX_*", "GCP_PROJECT", "GCLOUD_PROJECT",
                                "SNOWFLAKE_ACCOUNT"},
          // A configuration or a catalogue of models can give any provider another address.
          .endpoint_variables = {"*_BASE_URL", "*_ENDPOINT", "AWS_ENDPOINT_URL*", "GITLAB_*_URL",
                                 "OPENCODE_CONFIG*", "OPENCODE_MODELS_*"},
          .takes_any_credential = true,
          .files = {{"data/opencode/auth.json", "\":"}}};
}

string_map opencode_folder_variables(const engine_setup& setup) {
  return {{"XDG_CONFIG_HOME", setup.account_dir + "/config"},
          {"XDG_DATA_HOME", setup.account_dir + "/data"},
          {"XDG_STATE_HOME", setup.account_dir + "/state"},
          {"XDG_CACHE_HOME", setup.account_dir + "/cache"}};
}

void prepare_opencode_account(const engine_setup& setup) {
  install_opencode_shell(setup);
  // Its snapshots are copies of the project's files that belong to no one chat, and Troupe has its
  // own. OpenCode reads this file first, so any other setting wins.
  using std::filesystem::perms;
  if (const auto defaults = setup.account_dir + "/config/opencode/config.json";
      !std::filesystem::exists(defaults))
    write_account_file(defaults, "{\"snapshot\": false}\n", perms::owner_read | perms::owner_write);
}

}  // namespace

engine_definition opencode_definition() {
  return {.name = "opencode",
          .title = "OpenCode",
          .npm_package = "opencode-ai",
          .login = opencode_login_rules(),
          .instructions = instruction_files::agents_first,
          .project_code = configuration::engine_code_in,
          .folder_variables = opencode_folder_variables,
          .prepare_account = prepare_opencode_account,
          .make_driver = make_driver<opencode_driver>,
          .delete_session = delete_opencode_session};
}

}  // namespace troupe::services
