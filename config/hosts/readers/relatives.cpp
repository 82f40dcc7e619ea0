// oh-my-pi and Kimi Code, from which Troupe's own format takes most of its fields.

#include "config/hosts/readers/readers.hpp"
#include "config/hosts/troupe/format.hpp"

namespace troupe::configuration {
namespace {

/// A row for a field that means what Troupe's of that name does.
void as_in_troupe(const field& source, entry_draft& entry) {
  read_member(source, troupe_entry_fields(), entry);
}

constexpr field_rule<oauth_config> omp_oauth_rules[] = {
    {"clientId", into<&oauth_config::client_id>},
    {"clientSecret", into<&oauth_config::client_secret>},
    {"scope", read_scopes},
    {"redirectUri", into<&oauth_config::redirect_uri>},
    {"callbackPort", read_callback_port},
    {"callbackPath", unsupported},
    {"clientName", unsupported},
    {"prompt", annotation},
};

void read_omp_oauth(const field& source, entry_draft& entry) {
  read_members<oauth_config>(source, omp_oauth_rules, entry.oauth);
}

constexpr field_rule<entry_draft> omp_rules[] = {
    {"type", as_in_troupe},
    {"command", as_in_troupe},
    {"args", as_in_troupe},
    {"cwd", as_in_troupe},
    {"env", as_in_troupe},
    {"envPolicy", as_in_troupe},
    {"envLiteralKeys", as_in_troupe},
    {"url", as_in_troupe},
    {"headers", as_in_troupe},
    {"headerPolicy", as_in_troupe},
    {"enabled", as_in_troupe},
    {"instructions", as_in_troupe},
    {"timeout", into<&server_config::tool_timeout>},
    {"oauth", read_omp_oauth},
    // Names a login that oh-my-pi keeps.
    {"auth", annotation},
    {"requestIdFormat", annotation},
    {"description", annotation},
};

void read_runtime(const field& source, entry_draft& entry) {
  if (source.value().is("local")) return;
  entry.obstacle = "Kimi Code may run it on another machine";
  source.fail("names a runtime that only Kimi Code can reach");
}

constexpr field_rule<entry_draft> kimi_rules[] = {
    {"transport", read_type},
    {"type", as_in_troupe},
    {"command", as_in_troupe},
    {"args", as_in_troupe},
    {"cwd", as_in_troupe},
    {"env", as_in_troupe},
    {"url", as_in_troupe},
    {"headers", as_in_troupe},
    {"bearerTokenEnvVar", as_in_troupe},
    {"auth", as_in_troupe},
    {"enabled", as_in_troupe},
    {"deferred", as_in_troupe},
    {"startupTimeoutMs", as_in_troupe},
    {"toolTimeoutMs", as_in_troupe},
    {"enabledTools", as_in_troupe},
    {"disabledTools", as_in_troupe},
    {"runtime_id", read_runtime},
    {"executor", read_runtime},
    {"description", annotation},
};

}  // namespace

host_contents read_omp(const field& root, const std::string& /*project_dir*/) {
  return {read_entries(root, {value_syntax::troupe, omp_rules}).drafts,
          {switching(names_under(root, "enabledServers"), true),
           switching(names_under(root, "disabledServers"), false)}};
}

host_contents read_kimi(const field& root, const std::string& /*project_dir*/) {
  return {read_entries(root, {value_syntax::literal, kimi_rules}).drafts};
}

}  // namespace troupe::configuration
