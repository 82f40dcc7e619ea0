// Runs Troupe in the application's own actor system, where an actor waits for a server and then
// calls it.
// usage: example-caf_application PATH/TO/example-in_process_server

#include <iostream>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <troupe/caf.hpp>
#include <troupe/troupe.hpp>

namespace {

using agent_actor = troupe::listener<troupe::server_info>;

agent_actor::behavior_type agent(agent_actor::pointer self, const troupe::scope_actor& tools) {
  return {[self, tools](const troupe::server_info& server) {
    if (server.status == troupe::server_status::connecting) return;
    std::cout << server.name << " is " << to_string(server.status) << '\n';

    const troupe::call_tool call{"mcp__counter__add", troupe::json_text::from({{"amount", 42}})};
    self->request(tools, caf::infinite, call)
        .await([self](const troupe::result<troupe::tool_result>& reply) {
          std::cout << (reply ? "total: " + reply->text() : reply.error().message) << '\n';
          self->quit();
        });
  }};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  caf::actor_system_config settings;
  troupe::add_message_types(settings);
  // CAF's default scheduler polls, which delays every call.
  settings.set("scheduler.policy", caf::atom("sharing"));
  settings.set("scheduler.max-throughput", 300);
  caf::actor_system system{settings};

  auto host = troupe::start_host(
      system, {.servers = {{.name = "counter", .command = argv[1], .args = {"--stdio"}}}});
  const auto tools = troupe::spawn_scope_actor(system, host.open_scope("agent"));
  const auto worker = system.spawn(agent, tools);
  const auto statuses = troupe::send_events<troupe::server_info>(host, worker);

  const caf::scoped_actor self{system};
  self->wait_for(worker);
}
