#include "tests/actors/stepper.hpp"

#include <boost/core/demangle.hpp>
#include <caf/actor_registry.hpp>
#include <caf/send.hpp>

#include "tests/actors/stage_impl.hpp"

namespace troupe::test {
namespace {

caf::scheduled_actor& actor_in(caf::resumable* job) {
  return dynamic_cast<caf::scheduled_actor&>(*job);
}

}  // namespace

stepper::stepper(stage& driven) : stage_(driven), parts_(*driven.impl_) {
  parts_.checks_serialisation = false;
}

void stepper::start() {
  stage_.assemble();
}

std::size_t stepper::runnable_actors() const {
  return parts_.scheduler.jobs.size();
}

std::uint64_t stepper::id_of(std::size_t runnable) const {
  return actor_in(parts_.scheduler.jobs[runnable]).id();
}

std::string stepper::next_mail_of(std::size_t runnable) const {
  auto* mail = actor_in(parts_.scheduler.jobs[runnable]).peek_at_next_mailbox_element();
  if (mail == nullptr) return "nothing";
  const auto& content = mail->content();
  if (content.match_elements<caf::error>()) return "its timer";
  if (content.match_elements<caf::down_msg>()) return "the end of another";
  if (content.match_elements<caf::exit_msg>()) return "its failure";
  const auto* type = actors::unwrap(content).type();
  const auto name = type != nullptr ? boost::core::demangle(type->info.name()) : "something else";
  return name.substr(name.rfind(':') + 1);
}

std::optional<std::string> stepper::run_actor(std::size_t runnable) {
  auto& jobs = parts_.scheduler.jobs;
  std::swap(jobs.front(), jobs[runnable]);
  auto& actor = actor_in(jobs.front());
  const caf::strong_actor_ptr kept{actor.ctrl()};
  parts_.run_next_actor();
  const auto& fault = actor.fail_state();
  if (!fault || fault != caf::sec::runtime_error) return std::nullopt;
  return parts_.system.render(fault);
}

std::uint64_t stepper::running_actor() const {
  return parts_.running.id();
}

std::size_t stepper::live_actors() const {
  return parts_.system.registry().running();
}

void stepper::break_actor(std::size_t runnable) {
  caf::anon_send_exit(actor_in(parts_.scheduler.jobs[runnable]).address(), caf::exit_reason::kill);
}

bool stepper::break_server_actor(const std::string& command, bool scheduler) {
  if (!parts_.server_actors.contains(command)) return false;
  const auto& server = parts_.server_actors.at(command);
  const auto target =
      caf::actor_cast<caf::actor>(scheduler ? parts_.schedulers.at(server) : server);
  if (!target || target->getf(caf::abstract_actor::is_terminated_flag)) return false;
  caf::anon_send_exit(target, caf::exit_reason::kill);
  return true;
}

task_queue& stepper::blocking_work() {
  return parts_.blocking;
}

task_queue& stepper::callbacks() {
  return parts_.callbacks;
}

milliseconds stepper::now() const {
  return std::chrono::floor<milliseconds>(parts_.scheduler.clock().now() - parts_.began);
}

milliseconds stepper::until_next_timer() const {
  const auto& clock = parts_.scheduler.clock();
  if (!clock.has_pending_timeout()) return milliseconds::max();
  return std::chrono::ceil<milliseconds>(clock.schedule().begin()->first - clock.now());
}

void stepper::ring_next_timer() {
  parts_.scheduler.clock().trigger_timeout();
}

void stepper::move_clock(milliseconds duration) {
  parts_.scheduler.clock().current_time += duration;
}

}  // namespace troupe::test
