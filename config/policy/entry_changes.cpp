#include "config/policy/entry_changes.hpp"

#include "config/policy/sharing.hpp"

namespace troupe::configuration {
namespace {

/// A `share` that gives everybody one process is how an entry says so.
bool can_run_only_once(const server_config& entry) {
  const auto share = share_of(entry);
  return entry.transport == transport_kind::stdio && entry.stateless != true &&
         (share == share_mode::project || share == share_mode::global);
}

}  // namespace

bool may_overlap(const selected_server& running, const selected_server& changed) {
  if (!changed.trusted || changed.policy.distrusts_folder != running.policy.distrusts_folder ||
      can_run_only_once(running.entry) || can_run_only_once(changed.entry))
    return false;
  // The fields that may differ are listed, so that a new field counts as a restriction.
  auto entry = running.entry;
  const auto take = [&](auto... field) { ((entry.*field = changed.entry.*field), ...); };
  using each = server_config;
  take(&each::transport, &each::detects_transport, &each::command, &each::args, &each::cwd,
       &each::env, &each::env_file, &each::literal_env, &each::literal_env_keys, &each::url,
       &each::headers, &each::literal_headers, &each::bearer_token_variable, &each::ca_file,
       &each::startup_timeout, &each::tool_timeout, &each::deferred, &each::lazy, &each::protocol,
       &each::source, &each::required);
  return entry == changed.entry;
}

}  // namespace troupe::configuration
