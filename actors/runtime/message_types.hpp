#pragma once

// The end of `messages.hpp`: makes each message serialisable. The code for that is generated from
// the fields, once, in `support/serialize.cpp`.

// clang-format off
#define TROUPE_RUNTIME_MESSAGES(X) \
  X(stop) X(shut_down) X(call) X(cancel_call) X(forward_call) X(cancel_forwarded_call) X(call_progress) \
  X(call_ended) X(set_scheduler) X(cache_loaded) X(connection_wanted) X(permit) X(attempt_ended) \
  X(frames_arrived) X(connection_ended) X(flow_credit) X(resolve_launch) X(commands_found) \
  X(call_log) X(call_question) X(follow_uris) X(drain_server) X(entries_reloaded) \
  X(access_wanted) X(access_granted) X(loss_reported) X(state_was_lost) X(restart_requested) \
  X(forget_writes) X(stored_writes_loaded) X(act_as_command) X(watch_registry) X(registry_changed) \
  X(credentials_changed) X(credentials_wanted) X(challenge_seen) \
  X(entry_filled) X(token_renewed) X(log_in) X(await_link) X(paste_redirect) X(cancel_login) \
  X(log_out) X(link_ready) X(login_ended) X(logins_changed) X(logins_read) \
  X(command_ended) X(forget_credentials) X(launch_resolved) X(acquire) X(release) X(update_settings) \
  X(server_command) X(server_commands_done) X(server_report) X(server_events) X(question_asked) X(question_withdrawn) \
  X(question_answered) X(configure) X(reload) X(files_changed) X(discovered) \
  X(override_settings) X(trust_entries) X(start_servers) X(await_ready) X(list_servers) \
  X(describe_server) X(connect_server) X(stop_server) X(fetch_lists) X(read_log) \
  X(resolve_server) X(catalog_changes) X(rebuild) X(watch_catalog) X(snapshot_published) \
  X(flush) X(flushed) X(select_tools) X(narrow_scope) X(view_changed) X(approval_wanted) \
  X(approval_withdrawn) X(approval_given) X(publish) X(subscribe) X(unsubscribe) \
  X(register_tenant) X(tenant_registered) X(client_count_changed) X(list_instances) X(control_instance) X(set_supervisor) X(declare_roots) \
  X(answer<std::vector<troupe::actors::server_copy>>) \
  X(read_configuration) X(answer<troupe::actors::shared<troupe::config>>) \
  X(events_arrived) X(events_handled) X(plan::ask_permit) X(plan::open) X(plan::stop_retrying) \
  X(plan::release) X(answer<void>) X(answer<troupe::json_text>) X(answer<troupe::ready_report>) \
  X(answer<troupe::server_info>) X(answer<troupe::server_details>) X(answer<std::string>) \
  X(answer<troupe::protocol::launch>) X(answer<std::vector<troupe::server_info>>) \
  X(answer<std::vector<troupe::actors::server_list>>)
// clang-format on

namespace caf {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_DECLARE_MESSAGE(type)                 \
  error inspect(serializer&, troupe::actors::type&); \
  error inspect(deserializer&, troupe::actors::type&);
// NOLINTEND(bugprone-macro-parentheses)
TROUPE_RUNTIME_MESSAGES(TROUPE_DECLARE_MESSAGE)

}  // namespace caf

namespace troupe::actors {

/// Lets a system receive the runtime's messages from other processes.
void add_message_types(caf::actor_system_config& system_config);

}  // namespace troupe::actors
