#include "config/policy/shared_variables.hpp"

#include <algorithm>

#include "config/secrets/credentials.hpp"
#include "config/values/word_list.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/tools/names.hpp"

namespace troupe::configuration {
namespace {

/// They describe the machine and its user. Without the address of a proxy or a package index, a
/// launcher would fall back to the public one, so these are passed on even with a password in them.
constexpr std::string_view machine_variables =
    "path,home,user,logname,shell,pwd,term,tmpdir,tmp,temp,tz,lang,language,lc_*,hostname,"
    "display,wayland_display,xauthority,xdg_*,dbus_session_bus_address,ld_library_path,"
    "java_home,nvm_dir,ssl_cert_*,node_extra_ca_certs,requests_ca_bundle,http_proxy,https_proxy,"
    "all_proxy,no_proxy,goproxy,npm_config_*registry,npm_config_*proxy,pip_*index_url,uv_*index,"
    "uv_*index_url,git_config_key_*,git_config_value_*,claude_project_dir,troupe_home";

/// They choose what a tool acts on, or as whom.
constexpr std::string_view selector_variables =
    "aws_*,azure_*,arm_*,cloudsdk_*,google_cloud_*,docker_*,compose_*,kube*,helm_*,gh_repo,"
    "git_author_*,git_committer_*,git_ssh*,git_config_global,gnupghome,netrc,krb5ccname,pghost,"
    "pghostaddr,pgport,pgdatabase,pguser,pgservice,pgservicefile,pgpassfile,pgssl*,pgoptions,"
    "uv_index_*_username,*_profile,*_region,*_zone,*_location,*_context,*_cluster,*_namespace,"
    "*_project,*_project_id,*_account,*_account_id,*_org,*_org_id,*_organization,*_team_id,"
    "*_tenant_id,*_subscription_id,*_workspace,*_stack,*_stage,*_env,*_environment,*_database,"
    "*_host,*_port,*_addr,*_endpoint,*_base_url,*_api_url,*_sock,*_config,*_config_file,"
    "*_config_dir,*_config_path";

/// Selectors whose names are like those of credentials.
constexpr std::string_view login_selectors =
    "google_application_credentials,cloudsdk_auth_impersonate_service_account,"
    "cloudsdk_auth_credential_file_override,aws_container_credentials_*_uri,"
    "azure_token_credentials";

bool matches_any_pattern(std::string_view patterns, std::string_view name) {
  return std::ranges::any_of(split(patterns, ","), [&](std::string_view pattern) {
    return protocol::matches_pattern(pattern, name);
  });
}

}  // namespace

bool is_shared_variable(std::string_view name, std::string_view value) {
  const auto lower = protocol::lower_case(name);
  if (matches_any_pattern(machine_variables, lower)) return true;
  if (matches_any_pattern(login_selectors, lower)) return !holds_credential("", value);
  return matches_any_pattern(selector_variables, lower) && !holds_credential(name, value);
}

string_map basic_variables(string_map environment) {
  constexpr std::array kept{"HOME",   "LANG",        "LOGNAME", "PATH", "SHELL",
                            "TMPDIR", "TROUPE_HOME", "TZ",      "USER"};
  std::erase_if(environment, [&](const auto& variable) {
    return !variable.first.starts_with("XDG_") && std::ranges::count(kept, variable.first) == 0;
  });
  return environment;
}

}  // namespace troupe::configuration
