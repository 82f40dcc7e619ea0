#include "actors/runtime/server/credential_requests.hpp"

namespace troupe::actors {

void credential_requests::request(open_request purpose, bool afresh,
                                  std::optional<protocol::challenge> refused) {
  open_.emplace(++last_ticket_, std::move(purpose));
  send(setup_.credentials, resolve_launch{self(), last_ticket_, setup_.spec, setup_.rules, afresh,
                                          std::move(refused), self()});
}

void credential_requests::finish_renewal(launch_resolved& resolved,
                                         transports::connection& connection) {
  const auto answered = open_.extract(resolved.ticket);
  const auto& [need, host_was_asked] = answered.mapped();
  const bool lacks_scopes = !resolved.launch && resolved.launch.error().code == errc::needs_auth &&
                            need->refused && need->refused->status == 403;
  if (lacks_scopes && need->may_ask && !host_was_asked && setup_.spec->client.auth_challenges)
    return ask_for_wider_login(*need, resolved.launch.error(), connection);
  connection.renew({need->ticket, std::move(resolved.launch), host_was_asked});
}

void credential_requests::ask_for_wider_login(const transports::credentials_request& need,
                                              const error& refusal,
                                              transports::connection& connection) {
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
