#include <stdexcept>

#include "services/server/definition/local_server_impl.hpp"
#include "services/testing/fake_process.hpp"

namespace troupe::testing {
namespace {

using services::planned_fault;

void plan_fault(services::fake_server_state& server, const std::string& tool, planned_fault fault) {
  // A test that names the tool wrongly would otherwise pass without its fault.
  if (!local_server::impl::of(server.definition).find(serving::primitive_kind::tool, tool))
    throw std::invalid_argument("the fake server \"" + server.definition.spec().name +
                                "\" has no tool \"" + tool + '"');
  const std::lock_guard lock{server.mutex};
  server.faults[tool].push_back(fault);
}

void for_each_process(services::fake_server_state& server, void (services::fake_process::*step)()) {
  const std::lock_guard lock{server.mutex};
  for (const auto& launched : server.processes)
    if (const auto process = launched.lock()) (*process.*step)();
}

}  // namespace

fake_server::fake_server(std::shared_ptr<impl> state)
    : local_server(state->definition), fake_(std::move(state)) {}

fake_server& fake_server::set_answer(const std::string& tool, reply answer) {
  const handler run = [answer = std::move(answer)](const request&) { return answer; };
  auto& definition = local_server::impl::of(*this);
  const auto known = definition.find(serving::primitive_kind::tool, tool);
  auto changed = known ? *known : serving::make_handler(tool_spec{.name = tool}, run);
  changed.run = run;
  definition.add(std::move(changed));
  return *this;
}

fake_server& fake_server::crash_on(const std::string& tool) {
  plan_fault(*fake_, tool, {planned_fault::kind::crash});
  return *this;
}

fake_server& fake_server::hang_on(const std::string& tool) {
  plan_fault(*fake_, tool, {planned_fault::kind::hang});
  return *this;
}

fake_server& fake_server::delay_on(const std::string& tool, milliseconds delay) {
  plan_fault(*fake_, tool, {planned_fault::kind::delay, delay});
  return *this;
}

void fake_server::crash() {
  for_each_process(*fake_, &services::fake_process::exit);
}

void fake_server::stall() {
  const std::lock_guard lock{fake_->mutex};
  fake_->stalled = true;
}

void fake_server::resume() {
  const std::lock_guard lock{fake_->mutex};
  fake_->stalled = false;
  for_each_process(*fake_, &services::fake_process::schedule_read);
}

void fake_server::fail_launches(bool failing) {
  const std::lock_guard lock{fake_->mutex};
  fake_->fails_launches = failing;
}

std::vector<received_call> fake_server::calls() const {
  const std::lock_guard lock{fake_->mutex};
  return fake_->calls;
}

std::size_t fake_server::launches() const {
  const std::lock_guard lock{fake_->mutex};
  return fake_->processes.size();
}

}  // namespace troupe::testing
