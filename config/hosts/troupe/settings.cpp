#include "config/hosts/hosts.hpp"
#include "config/hosts/troupe/format.hpp"
#include "config/policy/filters.hpp"
#include "protocol/cluster/address.hpp"
#include "protocol/http/address.hpp"
#include "protocol/http/url.hpp"
#include "protocol/models/schema_repair.hpp"

namespace troupe::configuration {
namespace {

constexpr field_rule<reconnect_settings> reconnect_rules[] = {
    {"ladderMs", into<&reconnect_settings::ladder>},
    {"burstLimit", into<&reconnect_settings::burst_limit>},
    {"burstWindowMs", into<&reconnect_settings::burst_window>},
    {"retryBaseMs", into<&reconnect_settings::retry_base>},
    {"retryMaxMs", into<&reconnect_settings::retry_max>},
    {"trialIntervalMs", into<&reconnect_settings::trial_interval>},
    {"trialGapMs", into<&reconnect_settings::trial_gap>},
};

constexpr field_rule<limits> limits_rules[] = {
    {"messageBytes", into<&limits::message_bytes>},
    {"nestingDepth", into<&limits::nesting_depth>},
    {"listItems", into<&limits::list_items>},
    {"listPages", into<&limits::list_pages>},
    {"pendingCalls", into<&limits::pending_calls>},
    {"queuedBytes", into<&limits::queued_bytes>},
    {"memoryBytes", into<&limits::memory_bytes>},
    {"headerBytes", into<&limits::header_bytes>},
    {"commandOutputBytes", into<&limits::command_output_bytes>},
    {"idleCopies", into<&limits::idle_copies>},
    {"idleEngines", into<&limits::idle_engines>},
    {"runningEngines", into<&limits::running_engines>},
};

void read_origins(const field& source, gateway_settings& target) {
  source.read(target.allowed_origins);
  for (const auto& origin : target.allowed_origins)
    if (origin.find("://") == std::string::npos || origin.find('*') != std::string::npos)
      source.fail(R"(can hold only whole origins, such as "https://app.example.com")");
}

void read_schema_repairs(const field& source, gateway_settings& target) {
  source.read(target.repair_schemas);
  for (const auto& [client, provider] : target.repair_schemas)
    if (protocol::providers_named(provider) == 0)
      source.member_or_self(client).fail(R"(must be "anthropic", "openai", "gemini" or "all")");
}

constexpr field_rule<oidc_group> oidc_group_rules[] = {
    {"allow", into<&oidc_group::allow>},
    {"chat", into<&oidc_group::chat>},
    {"admin", into<&oidc_group::admin>},
    {"metrics", into<&oidc_group::metrics>},
    {"callsPerSecond", into<&oidc_group::calls_per_second>},
};

void read_oidc_groups(const field& source, oidc_settings& target) {
  target.groups.clear();
  for (const auto& group : source.members())
    read_members(group, oidc_group_fields(), target.groups[group.key()]);
}

constexpr field_rule<oidc_settings> oidc_rules[] = {
    {"issuer", into<&oidc_settings::issuer>},
    {"audience", into<&oidc_settings::audience>},
    {"groups", read_oidc_groups},
    {"groupsClaim", into<&oidc_settings::groups_claim>},
    {"subjectClaim", into<&oidc_settings::subject_claim>},
    {"nameClaim", into<&oidc_settings::name_claim>},
    {"scopes", into<&oidc_settings::scopes>},
    {"clientId", into<&oidc_settings::client_id>},
    {"clientSecretFile", into<&oidc_settings::client_secret_file>},
    {"caFile", into<&oidc_settings::ca_file>},
};

void read_oidc(const field& source, gateway_settings& target) {
  auto& oidc = target.oidc.emplace();
  read_members(source, oidc_fields(), oidc);
  if (oidc.issuer.empty() || oidc.audience.empty()) source.fail(R"(needs "issuer" and "audience")");
  for (const auto* file : {&oidc.client_secret_file, &oidc.ca_file})
    if (!file->empty() && !file->starts_with('/'))
      source.fail("needs absolute paths for its files");
}

void read_trusted_proxies(const field& source, gateway_settings& target) {
  source.read(target.trusted_proxies);
  for (const auto& range : target.trusted_proxies) {
    const auto first = protocol::parse_address(range.substr(0, range.find('/')));
    if (!first || !protocol::in_range(*first, range))
      source.fail(R"(can hold only IP addresses and ranges, such as "10.0.0.0/8")");
  }
}

void read_traces_endpoint(const field& source, gateway_settings& target) {
  source.read(target.traces_endpoint);
  if (!target.traces_endpoint.empty() && !protocol::parse_url(target.traces_endpoint))
    source.fail(R"(must be a URL, such as "http://localhost:4318/v1/traces")");
}

constexpr field_rule<gateway_settings> gateway_rules[] = {
    {"maxSessions", into<&gateway_settings::max_sessions>},
    {"maxConnections", into<&gateway_settings::max_connections>},
    {"callsPerSecond", into<&gateway_settings::calls_per_second>},
    {"sessionTimeoutMs", into<&gateway_settings::session_timeout>},
    {"requestTimeoutMs", into<&gateway_settings::request_timeout>},
    {"drainTimeoutMs", into<&gateway_settings::drain_timeout>},
    {"listWaitMs", into<&gateway_settings::list_wait>},
    {"hideNewTools", into<&gateway_settings::hide_new_tools>},
    {"allowedHosts", into<&gateway_settings::allowed_hosts>},
    {"allowedOrigins", read_origins},
    {"repairSchemas", read_schema_repairs},
    {"oidc", read_oidc},
    {"publicUrl", into<&gateway_settings::public_url>},
    {"trustedProxies", read_trusted_proxies},
    {"tracesEndpoint", read_traces_endpoint},
};

void read_gateway(const field& source, settings& target) {
  read_members(source, gateway_fields(), target.gateway);
}

/// A gateway's clients get this limit only if somebody has asked for it.
void read_tool_timeout(const field& source, settings& target) {
  source.read(target.tool_timeout);
  target.relayed_tool_timeout = target.tool_timeout;
}

void read_filters(const field& source, settings& target) {
  source.read(target.filters);
  for (const auto& name : target.filters)
    if (name != browser_filter && name != exa_filter)
      source.fail(R"(can hold only "browser" and "exa")");
}

void read_imports(const field& source, settings& target) {
  source.read(target.imports);
  if (const auto found = hosts_named(target.imports); !found)
    source.fail("has an " + found.error().message);
}

void read_reconnect(const field& source, settings& target) {
  read_members(source, reconnect_fields(), target.reconnect);
}

void read_limits(const field& source, settings& target) {
  read_members(source, limits_fields(), target.limits);
}

/// A zero would not mean "no limit" here, but that nothing can run.
template <auto Member>
void read_positive(const field& source, cluster_settings& target) {
  source.read(target.*Member);
  if ((target.*Member).count() == 0) source.fail("must be above 0");
}

constexpr field_rule<cluster_settings> cluster_rules[] = {
    {"leaseMs", read_positive<&cluster_settings::lease>},
    {"peerTimeoutMs", read_positive<&cluster_settings::peer_timeout>},
    {"drainTimeoutMs", into<&cluster_settings::drain_timeout>},
};

void read_cluster(const field& source, settings& target) {
  read_members(source, cluster_fields(), target.cluster);
}

void read_nodes(const field& source, settings& target) {
  for (const auto& node : source.members()) {
    std::string address;
    node.read(address);
    const auto parts = protocol::split_address(address);
    if (!protocol::is_member_name(node.key())) node.fail(protocol::member_name_rule);
    if (!parts || parts->port == 0) node.fail("must be HOST:PORT, such as 10.0.0.2:7401");
    for (const auto& [name, taken] : target.nodes)
      if (taken == address && name != node.key()) node.fail("has the address of another node");
    target.nodes[node.key()] = address;
  }
}

constexpr field_rule<settings> settings_rules[] = {
    {"$schema", annotation},
    // Read with the entries, and listed here to be suggested for a misspelling.
    {servers_key, annotation},
    {"startupWindowMs", into<&settings::startup_window>},
    {"startupTimeoutMs", into<&settings::startup_timeout>},
    {"firstLaunchTimeoutMs", into<&settings::first_launch_timeout>},
    {"probeTimeoutMs", into<&settings::probe_timeout>},
    {"connectTimeoutMs", into<&settings::connect_timeout>},
    {"toolTimeoutMs", read_tool_timeout},
    {"maxToolTimeoutMs", into<&settings::max_tool_timeout>},
    {"refreshWaitMs", into<&settings::refresh_wait>},
    {"shutdownGraceMs", into<&settings::shutdown_grace>},
    {"watchDebounceMs", into<&settings::watch_debounce>},
    {"commandTimeoutMs", into<&settings::command_timeout>},
    {"toolCacheLifetimeMs", into<&settings::tool_cache_lifetime>},
    {"lingerMs", into<&settings::linger>},
    {"unresponsiveMs", into<&settings::unresponsive>},
    {"roots", into<&settings::roots>},
    {"enableProjectConfig", into<&settings::project_config>},
    {"resourceNotifications", into<&settings::resource_notifications>},
    {"filters", read_filters},
    {"reconnect", read_reconnect},
    {"limits", read_limits},
    {"engines", read_engines},
    {"accounts", read_accounts},
    {"defaultAccount", into<&settings::default_account>},
    {"checkpoints", read_checkpoints},
    {"import", read_imports},
    {"nodes", read_nodes},
    {"cluster", read_cluster},
    {"gateway", read_gateway},
};

}  // namespace

field_table<settings> settings_fields() {
  return settings_rules;
}

field_table<reconnect_settings> reconnect_fields() {
  return reconnect_rules;
}

field_table<gateway_settings> gateway_fields() {
  return gateway_rules;
}

field_table<oidc_settings> oidc_fields() {
  return oidc_rules;
}

field_table<oidc_group> oidc_group_fields() {
  return oidc_group_rules;
}

field_table<cluster_settings> cluster_fields() {
  return cluster_rules;
}

field_table<limits> limits_fields() {
  return limits_rules;
}

}  // namespace troupe::configuration
