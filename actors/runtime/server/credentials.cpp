// The server actor's dealings with the credentials actor: for a launch, and while connected.

#include "actors/runtime/server/state.hpp"

namespace troupe::actors {

void server_state::resolve(resolution purpose, bool afresh,
                           std::optional<protocol::challenge> refused) {
  resolutions_.emplace(++last_resolution_, std::move(purpose));
  send(setup_.credentials, resolve_launch{self(), last_resolution_, setup_.spec, setup_.rules,
                                          afresh, std::move(refused), self()});
}

void server_state::on(credentials_wanted& wanted) {
  if (wanted.attempt == attempt_) resolve({wanted.need}, wanted.need.afresh, wanted.need.refused);
}

void server_state::on(launch_resolved& resolved) {
  const auto answered = resolutions_.extract(resolved.ticket);
  if (!answered) return;
  const auto& [need, asked] = answered.mapped();
  if (resolved.launch) cache_.add_secrets(resolved.launch->secrets);
  if (resolved.launch) withheld_note_ = resolved.launch->withheld_note;
  if (!need) return open(resolved.launch);
  const bool too_narrow = !resolved.launch && resolved.launch.error().code == errc::needs_auth &&
                          need->refused && need->refused->status == 403;
  if (too_narrow && need->may_ask && !asked && setup_.spec->client.auth_challenges)
    return ask_for_wider_login(*need, resolved.launch.error());
  connection_->transport().renew({need->ticket, std::move(resolved.launch), asked});
}

void server_state::ask_for_wider_login(const transports::credentials_request& need,
                                       const error& refusal) {
  on_asking(true);
  login_questions_[need.ticket] =
      ask(std::string{protocol::auth_challenge_method},
          protocol::unchecked_json(
              protocol::json_string(need.refused ? need.refused->www_authenticate : "")),
          [this, need, refusal](const protocol::reply& answer, time_point /*now*/) {
            login_questions_.erase(need.ticket);
            if (login_questions_.empty()) on_asking(false);
            if (answer) return resolve({need, true}, true, std::nullopt);
            connection_->transport().renew({need.ticket, refusal, true});
          });
}

void server_state::forget_resolutions() {
  resolutions_.clear();
  for (const auto& [ticket, question] : std::exchange(login_questions_, {}))
    withdraw_question(question);
}

void server_state::on(credentials_changed& /*message*/) {
  const auto status = facts_.status;
  if (status == server_status::idle || status == server_status::suspended) return;
  calls_.forget_reads();
  if (is_remote() && connection_) return connection_->transport().restart_session();
  // An attempt that has not connected yet asks again if it is refused.
  if (is_remote() && attempt_ != 0) return;
  if (status == server_status::needs_auth || status == server_status::failed)
    set_status(was_connected_ ? server_status::reconnecting : server_status::connecting,
               std::nullopt);
  send(scheduler_, connection_wanted{protocol::connect_reason::fresh});
}

void server_state::on_challenge(const std::string& www_authenticate) {
  send(setup_.credentials, challenge_seen{setup_.spec, www_authenticate});
}

bool server_state::on_challenge_met() {
  if (facts_.status != server_status::connected) {
    want_connection();
    return false;
  }
  if (is_remote())
    connection_->transport().restart_session();
  else
    send(scheduler_, connection_wanted{protocol::connect_reason::reconnect});
  return is_remote();
}

}  // namespace troupe::actors
