#pragma once

// What `stage` and `stepper` share.

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "actors/caf/remote_messages.hpp"
#include "actors/cluster/messages.hpp"
#include "tests/actors/far_node.hpp"
#include "tests/actors/stage.hpp"

namespace troupe::test {

inline caf::actor_system_config& for_testing(caf::actor_system_config& system_config) {
  system_config.set("scheduler.policy", caf::atom("testing"));
  system_config.set("logger.file-verbosity", caf::atom("quiet"));
  actors::add_message_types(system_config);
  actors::add_cluster_message_types(system_config);
  return system_config;
}

struct stage::impl {
  caf::actor_system_config system_config;
  caf::actor_system system{for_testing(system_config)};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  const caf::actor_clock::time_point began = scheduler.clock().current_time += 1h;
  task_queue wire, blocking, callbacks;
  std::map<std::string, fake_server> servers;
  subscription status_events;
  std::optional<far_node> far;
  bool checks_serialisation = true;

  /// The actor whose turn it is, and each command's server actor and scheduler.
  caf::actor_addr running;
  std::map<std::string, caf::actor_addr> server_actors;
  std::map<caf::actor_addr, caf::actor_addr> schedulers;
  caf::actor_addr catalog;
  caf::strong_actor_ptr snapshot_probe;

  void run_next_actor() {
    if (auto* actor = dynamic_cast<caf::scheduled_actor*>(scheduler.jobs.front())) {
      running = actor->address();
      if (auto* mail = actor->peek_at_next_mailbox_element()) inspect_mail(*mail);
    }
    scheduler.run_once();
  }

  void inspect_mail(caf::mailbox_element& mail) {
    const auto& message = actors::unwrap(mail.content());
    if (message.find<actors::set_scheduler>() != nullptr)
      schedulers[running] = caf::actor_cast<caf::actor_addr>(mail.sender);
    if (message.find<actors::watch_catalog>() != nullptr) catalog = running;
    if (!checks_serialisation || !actors::is_remote_message(message)) return;
    const auto bytes = serialised(mail.copy_content_to_message());
    caf::message copy;
    caf::binary_deserializer source{system, bytes};
    if (source(copy) || serialised(copy) != bytes)
      throw std::runtime_error("a message changed on its way through serialisation");
  }

  std::vector<char> serialised(const caf::message& message) {
    std::vector<char> bytes;
    caf::binary_serializer sink{system, bytes};
    if (const auto failure = sink(message)) throw std::runtime_error(system.render(failure));
    return bytes;
  }
};

}  // namespace troupe::test
