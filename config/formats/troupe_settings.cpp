#include "config/filters.hpp"
#include "config/formats/formats.hpp"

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
};

void read_filters(const field& source, settings& target) {
  source.read(target.filters);
  for (const auto& name : target.filters)
    if (name != browser_filter && name != exa_filter)
      source.fail(R"(can hold only "browser" and "exa")");
}

void read_reconnect(const field& source, settings& target) {
  read_members(source, reconnect_fields(), target.reconnect);
}

void read_limits(const field& source, settings& target) {
  read_members(source, limits_fields(), target.limits);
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
    {"toolTimeoutMs", into<&settings::tool_timeout>},
    {"maxToolTimeoutMs", into<&settings::max_tool_timeout>},
    {"refreshWaitMs", into<&settings::refresh_wait>},
    {"shutdownGraceMs", into<&settings::shutdown_grace>},
    {"watchDebounceMs", into<&settings::watch_debounce>},
    {"commandTimeoutMs", into<&settings::command_timeout>},
    {"toolCacheLifetimeMs", into<&settings::tool_cache_lifetime>},
    {"lingerMs", into<&settings::linger>},
    {"enableProjectConfig", into<&settings::project_config>},
    {"resourceNotifications", into<&settings::resource_notifications>},
    {"filters", read_filters},
    {"reconnect", read_reconnect},
    {"limits", read_limits},
    {"import", unsupported},
    {"engines", unsupported},
    {"accounts", unsupported},
    {"nodes", unsupported},
    {"gateway", unsupported},
};

}  // namespace

field_table<settings> settings_fields() {
  return settings_rules;
}

field_table<reconnect_settings> reconnect_fields() {
  return reconnect_rules;
}

field_table<limits> limits_fields() {
  return limits_rules;
}

}  // namespace troupe::configuration
