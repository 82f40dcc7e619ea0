#include "actors/runtime/server/credential_requests.hpp"

#include "actors/runtime/server/launch_hook.hpp"

namespace troupe::actors {

void credential_requests::request(open_request purpose, bool afresh,
                                  std::optional<protocol::challenge> refused) {
  open_.emplace(++last_ticket_, std::move(purpose));
  send(setup_.credentials, resolve_launch{self(), last_ticket_, setup_.spec, setup_.rules, afresh,
                                          std::move(refused), self()});
}

bool credential_requests::start_launch_hook(const launch_resolved& resolved) {
  auto& [need, host_was_asked] = open_.at(resolved.ticket);
  if (need || !resolved.launch || resolved.launch->transport != transport_kind::stdio ||
      !(setup_.io->on_launch || setup_.spec->needs_launch_hook) ||
      std::exchange(host_was_asked, true))
    return false;
  setup_.io->offload([me = self(), io = setup_.io, spec = setup_.spec, resolved] {
    send_anonymously(
        me, launch_resolved{resolved.ticket, apply_launch_hook(*io, *spec, *resolved.launch)});
  });
  return true;
}

/// `on_auth_challenge` hears only of missing scopes. `renew_entry` hears of any refusal of the
/// credentials, which a 403 without a challenge is not.
bool credential_requests::concerns_host(const protocol::challenge& refused, errc code) const {
  if (!setup_.spec->has_renewable_entry)
    return setup_.spec->client.auth_challenges && code == errc::needs_auth && refused.status == 403;
  return (code == errc::needs_auth || code == errc::denied) &&
         (refused.status == 401 || !refused.www_authenticate.empty());
}

void credential_requests::finish_renewal(launch_resolved& resolved,
                                         transports::connection& connection, bool may_ask) {
  const auto answered = open_.extract(resolved.ticket);
  const auto& [need, host_was_asked] = answered.mapped();
  if (!resolved.launch && need->refused && need->may_ask && may_ask && !host_was_asked &&
      concerns_host(*need->refused, resolved.launch.error().code))
    return ask_host(*need, resolved.launch.error(), connection);
  connection.renew({need->ticket, std::move(resolved.launch), host_was_asked});
}

void credential_requests::ask_host(const transports::credentials_request& need,
                                   const error& refusal, transports::connection& connection) {
  calls_.set_paused(true, now());
  login_questions_[need.ticket] =
      host_.ask(std::string{protocol::auth_challenge_method},
                protocol::unchecked_json(
                    protocol::json_string(need.refused ? need.refused->www_authenticate : "")),
                [this, need, refusal, &connection](const protocol::reply& answer, time_point time) {
                  login_questions_.erase(need.ticket);
                  if (login_questions_.empty()) calls_.set_paused(false, time);
                  if (answer) return request({need, true}, true, std::nullopt);
                  connection.renew({need.ticket, refusal, true});
                });
}

void credential_requests::cancel_all() {
  open_.clear();
  for (const auto& [ticket, question] : std::exchange(login_questions_, {}))
    host_.withdraw_question(question);
}

}  // namespace troupe::actors
