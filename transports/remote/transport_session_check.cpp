// Servers refuse an expired session in many ways besides MCP's 404, and none of those says that the
// request did not run. So that request fails, and a ping goes ahead of the next one. If the ping is
// refused too, the next request gets a new session. A passing fault of a proxy thus costs no
// session.

#include <utility>

#include "transports/remote/transport.hpp"

namespace troupe::transports {

void http_client_transport::doubt_session(const remote_operation& job) {
  if (job.id != 0 && !job.is_opening() && !modern_ && !session_.id.empty() &&
      job.session.number == session_.number)
    is_session_doubted_ = true;
}

void http_client_transport::check_session() {
  if (!std::exchange(is_session_doubted_, false) || opening_session_ || check_ != 0) return;
  // The id of `initialize` is one that no other open request has.
  auto& job = add_message(
      remote_operation::role::check,
      std::make_shared<std::string>(protocol::write_request(initialize_id_, "ping", {})),
      initialize_id_, "ping");
  check_ = job.number;
  schedule(job);
}

void http_client_transport::end_check() {
  if (auto* job = find(std::exchange(check_, 0))) remove(*job);
}

void http_client_transport::on_session_checked(remote_operation& job, bool is_known) {
  if (!is_known && session_holds_state_)
    return on_server_unusable(job, {errc::connection_lost, "no longer knows its session"}, true);
  end_check();
  if (is_known || !may_renew_unasked()) return release_waiting();
  is_renewal_optional_ = true;
  renew_session();
}

}  // namespace troupe::transports
