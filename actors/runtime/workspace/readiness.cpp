#include "actors/runtime/workspace/readiness.hpp"

#include <algorithm>

namespace troupe::actors {
namespace {

bool covers(const ready_options& options, const registered_server& server) {
  return options.server.empty() || options.server == server.entry.name;
}

bool is_under_way(server_status status) {
  return status == server_status::connecting || status == server_status::reconnecting;
}

}  // namespace

bool is_awaited(const registered_server& server, const ready_options& options) {
  if (server.slot == 0 || !covers(options, server)) return false;
  if (!server.reported || server.starts_pending + server.commands_held > 0) return true;
  const auto& facts = server.facts;
  if (options.accept_cached && facts.offer && facts.offer->cached) return false;
  if (facts.timed_out && !options.wait_for_retries) return false;
  return server.connects_pending > 0 || is_under_way(facts.status);
}

bool is_awaited(const server_registry& servers, const ready_options& options,
                std::string& last_pending) {
  const auto& all = servers.servers();
  if (!options.server.empty()) {
    const auto only = all.find(options.server);
    return only != all.end() && is_awaited(only->second, options);
  }
  auto at = all.lower_bound(last_pending);
  for (auto left = all.size(); left > 0; --left, ++at) {
    if (at == all.end()) at = all.begin();
    if (!is_awaited(at->second, options)) continue;
    last_pending = at->first;
    return true;
  }
  return false;
}

milliseconds barrier_timeout(const server_registry& servers, const ready_options& options,
                             const settings& rules) {
  if (options.timeout) return *options.timeout;
  milliseconds longest{0};
  for (const auto& [name, server] : servers.servers()) {
    if (!is_awaited(server, options)) continue;
    const auto own = server.entry.startup_timeout.value_or(startup_timeout_of(rules));
    if (own.count() == 0) return own;
    longest = std::max(longest, own);
  }
  if (longest.count() == 0) return startup_timeout_of(rules);
  // Whoever waits only for the servers' own timeouts wants to hear how they ended.
  return options.wait_for_retries ? longest : 2 * longest + rules.probe_timeout;
}

ready_report report_on(const server_registry& servers, const ready_options& options) {
  ready_report report;
  for (const auto& [name, server] : servers.servers()) {
    if (!covers(options, server)) continue;
    const auto info = present_info(server);
    const auto status = info.status;
    if (info.error && status != server_status::connected && status != server_status::idle)
      report.reasons.emplace(name, *info.error);
    if (status == server_status::connected)
      report.connected.push_back(name);
    else if (is_under_way(status))
      report.pending.push_back(name);
    else if (status == server_status::failed || status == server_status::suspended ||
             status == server_status::needs_auth)
      report.failed.push_back(name);
  }
  return report;
}

server_info present_info(const registered_server& server) {
  auto info = server.info();
  if (info.status == server_status::idle && server.starts_pending + server.connects_pending > 0)
    info.status = server_status::connecting;
  return info;
}

}  // namespace troupe::actors
