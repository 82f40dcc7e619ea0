#include "actors/runtime/server/state_ownership_check.hpp"

#include <algorithm>

#include "config/policy/sharing.hpp"

namespace troupe::actors {

state_ownership_check::state_ownership_check(const server_spec& spec, status_reporter& reporter)
    : spec_(spec),
      reporter_(reporter),
      is_known_stateless_(configuration::state_kind_of(spec.entry) !=
                          protocol::server_state_kind::stateful),
      is_copy_on_write_(protocol::isolation_of(configuration::share_of(spec.entry),
                                               protocol::server_state_kind::stateful,
                                               false) != protocol::isolation::none),
      writes_(reporter.facts().writers) {}

std::optional<error> state_ownership_check::check(protocol::call_request& request,
                                                  const protocol::offered_tool* tool) {
  if (request.client == protocol::operator_client) return std::nullopt;
  if (tool != nullptr && !tool->read_only && !std::exchange(request.writes, true))
    writes_.on_write_accepted(request.client);
  if (!keeps_state()) return std::nullopt;
  const auto& owner = reporter_.facts().owner;
  if (owner && *owner != request.client)
    return error{errc::denied,
                 "holds the state of another client, and a cluster runs only one copy of it; to "
                 "let clients share that state, give its entry \"share\": \"global\", or "
                 "\"stateless\": true if it keeps none"};
  if (!request.writes) return std::nullopt;
  if (loses_state() && writes_.loss_of(request.client) != 0) return protocol::state_lost_error();
  const bool is_being_sent = request.is_tool_call()
                                 ? tool != nullptr
                                 : reporter_.facts().status == server_status::connected;
  if (is_being_sent && is_copy_on_write_ && !owner) reporter_.edit().owner = request.client;
  report_writers();
  return std::nullopt;
}

void state_ownership_check::on_call_ended(std::uint64_t caller,
                                          const protocol::call_request& request,
                                          bool may_have_run) {
  if (request.writes) writes_.on_write_ended(request.client, may_have_run);
  if (spec_.is_only_copy && reporter_.facts().owner == request.client)
    owners_scopes_.insert(caller);
}

std::uint64_t state_ownership_check::loss_shown_by(const protocol::call_request& request,
                                                   const error& failure) const {
  return protocol::reveals_restart(failure.code) && !request.method.empty()
             ? writes_.loss_of(request.client)
             : 0;
}

void state_ownership_check::on_connection_closed() {
  writes_.on_process_ended();
  owners_scopes_.clear();
  owner_can_return_ = false;
  release_time_ = never;
  if (reporter_.facts().owner) reporter_.edit().owner.reset();
}

void state_ownership_check::on_member_called(std::uint64_t main_scope, protocol::client_id client,
                                             bool is_command) {
  members_.try_emplace(main_scope, calling_member{client, is_command});
  if (reporter_.facts().owner == client) release_time_ = never;
}

void state_ownership_check::on_caller_ended(std::uint64_t caller, bool is_lost, time_point now,
                                            milliseconds linger) {
  const auto& owner = reporter_.facts().owner;
  bool was_owners = owners_scopes_.erase(caller) > 0;
  if (const auto ended = members_.extract(caller)) {
    const auto [client, is_command] = ended.mapped();
    // A host that has shut down never returns, so nobody is left to tell of its lost state.
    if (!is_command && !is_lost) writes_.forget(client);
    was_owners = was_owners || owner == client;
    if (owner == client) owner_can_return_ = is_command;
  }
  const auto is_owner = [&](const auto& member) { return owner == member.second.client; };
  if (was_owners && owners_scopes_.empty() && std::ranges::none_of(members_, is_owner))
    release_time_ = owner_can_return_ ? now + linger : now;
}

bool state_ownership_check::take_release(time_point now) {
  if (release_time_ > now) return false;
  release_time_ = never;
  return true;
}

void state_ownership_check::report_writers() {
  if (writes_.take_change() && (loses_state() || !reporter_.facts().writers.empty()))
    reporter_.edit().writers = loses_state() ? writes_.writers() : std::set<protocol::client_id>{};
  reporter_.flush_facts();
}

}  // namespace troupe::actors
