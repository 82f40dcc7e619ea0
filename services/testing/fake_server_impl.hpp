#pragma once

#include <deque>
#include <map>
#include <mutex>

#include <troupe/testing.hpp>

#include "services/testing/virtual_event_loop.hpp"

namespace troupe::services {

class fake_process;

/// What a test has planned for one call.
struct planned_fault {
  enum class kind : std::uint8_t { crash, hang, delay };

  kind what;
  milliseconds delay{0};
};

/// What all the processes of one fake server share.
struct fake_server_state {
  const local_server definition;
  const std::shared_ptr<virtual_event_loop> loop;

  /// Guards the fields below and those of the processes, as a test may use threads of its own.
  std::recursive_mutex mutex;
  bool stalled = false;
  bool fails_launches = false;
  std::map<std::string, std::deque<planned_fault>> faults;
  std::vector<testing::received_call> calls;
  /// One for each launch.
  std::vector<std::weak_ptr<fake_process>> processes;
};

}  // namespace troupe::services

namespace troupe::testing {

class fake_server::impl : public services::fake_server_state {
 public:
  impl(const std::string& name, std::shared_ptr<services::virtual_event_loop> shared_loop)
      : fake_server_state{local_server{{.name = name}}, std::move(shared_loop)} {}

  static fake_server wrap(std::shared_ptr<impl> state) { return fake_server{std::move(state)}; }
};

}  // namespace troupe::testing
