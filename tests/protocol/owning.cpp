// The rules of sharing a process, and of telling a client that its state is lost.

#include "protocol/sharing/ownership.hpp"
#include "protocol/sharing/state_loss_tracker.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::protocol;

CAF_TEST(the entry and the kind of client decide the isolation) {
  using enum server_state_kind;
  using enum share_mode;
  for (const bool is_person : {false, true})
    for (const auto state : {stateful, stateless, declared_stateless}) {
      CAF_CHECK(isolation_of(session, state, is_person) == isolation::always);
      CAF_CHECK(isolation_of(project, state, is_person) == isolation::none);
      CAF_CHECK(isolation_of(global, state, is_person) == isolation::none);
      CAF_CHECK(isolation_of(automatic, declared_stateless, is_person) == isolation::none);
    }
  CAF_CHECK(isolation_of(automatic, stateful, false) == isolation::on_write);
  CAF_CHECK(isolation_of(automatic, stateless, false) == isolation::none);
  CAF_CHECK(isolation_of(automatic, stateless, true) == isolation::always);
}

CAF_TEST(a client claims a process that nobody else has called and otherwise moves) {
  using enum access_level;
  using enum placement_step;
  const process_use fresh;
  const process_use read_by_others{.called_by_others = true};
  const process_use owned{.owner = 7};
  CAF_CHECK(next_step(read_by_others, 8, read, isolation::on_write) == use);
  CAF_CHECK(next_step(read_by_others, 8, write, isolation::on_write) == move);
  CAF_CHECK(next_step(read_by_others, 8, write, isolation::none) == use);
  CAF_CHECK(next_step(read_by_others, 8, read, isolation::always) == move);
  CAF_CHECK(next_step(read_by_others, 8, none, isolation::always) == use);
  CAF_CHECK(next_step(fresh, 8, write, isolation::on_write) == claim);
  CAF_CHECK(next_step(fresh, 8, read, isolation::always) == claim);
  CAF_CHECK(next_step(owned, 7, write, isolation::on_write) == use);
  CAF_CHECK(next_step(owned, 8, none, isolation::none) == move);
}

CAF_TEST(
    only a write that may have run can be lost and a late acknowledgement hides no newer loss) {
  state_loss_tracker tracker{{}};
  const auto write_and_crash = [&](client_id client, bool may_have_run) {
    tracker.on_process_started();
    tracker.on_write_accepted(client);
    tracker.on_write_ended(client, may_have_run);
    tracker.on_process_ended();
    return tracker.loss_of(client);
  };
  CAF_CHECK_EQUAL(write_and_crash(7, false), 0U);
  CAF_CHECK(tracker.writers().empty());
  const auto first = write_and_crash(7, true);
  CAF_CHECK_NOT_EQUAL(first, 0U);
  CAF_CHECK_EQUAL(tracker.loss_of(8), 0U);
  tracker.acknowledge(7, first);
  CAF_CHECK(tracker.writers().empty());
  const auto second = write_and_crash(7, true);
  tracker.acknowledge(7, first);
  CAF_CHECK_EQUAL(tracker.loss_of(7), second);
  CAF_CHECK_EQUAL(state_loss_tracker{tracker.writers()}.loss_of(7),
                  state_loss_tracker::inherited_loss);
}
