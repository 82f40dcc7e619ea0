// The runtime's messages that go to another process: the daemon, or a member of a cluster.

#include "actors/caf/remote_messages.hpp"
#include "actors/runtime/messages.hpp"

namespace troupe::actors {

std::span<const message_codec> runtime_codecs() {
  return codecs_of<
      // Between a scope or a gateway and a server.
      forward_call, call_ended, cancel_forwarded_call, call_progress, call_notification,
      call_question, question_answered, entry_replaced, follow_uris, loss_reported, drain_server,
      flow_credit,
      // From a workspace to a supervisor.
      acquire, release, update_settings, server_command, register_tenant, entries_reloaded,
      client_count_changed, forget_writes, stop,
      // From a supervisor to a workspace.
      server_report, server_commands_done, server_events, question_asked, question_withdrawn,
      tenant_registered,
      // From a coordinator to the other members.
      catalog_changes, publish,
      // Requests to a coordinator's workspace, and their replies.
      reload, override_settings, trust_entries, start_servers, await_ready, list_servers,
      describe_server, connect_server, stop_server, fetch_lists, read_log, answer<void>,
      answer<std::string>, answer<ready_report>, answer<server_info>, answer<server_details>,
      answer<std::vector<server_info>>, answer<std::vector<server_list>>>;
}

void add_message_types(caf::actor_system_config& system_config) {
  add_remote_messages(system_config, message_group::runtime, runtime_codecs());
}

}  // namespace troupe::actors
