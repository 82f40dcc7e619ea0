// Which token a server gets, when it is renewed, and what a refusal means.

#include "actors/auth/state.hpp"
#include "protocol/text/ascii.hpp"

namespace troupe::actors {
namespace {

/// How long a request waits for an early refresh, and when one that failed is tried again.
constexpr std::chrono::seconds early_refresh_wait{3};
constexpr std::chrono::seconds early_refresh_pause{30};

bool is_authorization_header(const string_map::value_type& header) {
  return protocol::equals_ignoring_case(header.first, "Authorization");
}

/// Whether the entry's own headers are worth another try.
bool has_new_headers(const entry_filled& filled) {
  const auto& headers = filled.launch.headers;
  const auto own = std::ranges::find_if(headers, is_authorization_header);
  return filled.ran_commands ||
         (own != headers.end() && own->second != filled.request.refused->authorization);
}

}  // namespace

bool credentials_state::has_passed(const std::optional<milliseconds>& moment) const {
  return moment && *moment <= io_->wall_clock();
}

bool credentials_state::still_works(const entry_filled& filled) const {
  const auto& refused = filled.request.refused;
  const auto& stored = filled.token;
  return !stored.token.empty() && !has_passed(stored.times.expires_at) &&
         (!refused || refused->authorization != stored.header());
}

void credentials_state::on(entry_filled& filled) {
  const auto& parameters = filled.launch.oauth;
  const auto& refused = filled.request.refused;
  // Even after a second refusal, another process may have got a newer token meanwhile.
  if (!filled.key || (refused && refused->repeated && !still_works(filled)))
    return answer_without_token(filled);
  watch(filled, filled.token.login);
  if (still_works(filled))
    return has_passed(filled.token.times.renew_at) ? renew(std::move(filled))
                                                   : answer_with(filled, filled.token);
  // A refresh gives no more scope than the login had.
  const bool wants_scope = refused &&
                           oauth::parse_challenge(refused->www_authenticate).wants_more_scope() &&
                           !has_passed(filled.token.times.expires_at);
  if (oauth::is_interactive(parameters.config) && (filled.token.token.empty() || wants_scope))
    return answer_without_token(filled);
  renew(std::move(filled));
}

void credentials_state::renew(entry_filled filled) {
  const auto version = filled.token.version;
  const auto name = filled.key->url + ' ' + filled.key->slot + ' ' + version;
  if (!renewals_.contains(name)) {
    with_token_client(
        filled.launch, stopping_.get_token(),
        [version](oauth::oauth_login_client& client) { return client.renew(version); },
        [name](result<protocol::bearer> token) {
          return token_renewed{name, std::move(token)};
        });
  }
  const auto wait_until = still_works(filled) ? now() + early_refresh_wait : never;
  renewals_[name].push_back({std::move(filled), wait_until});
}

void credentials_state::on(token_renewed& renewed) {
  auto ended = renewals_.extract(renewed.renewal);
  if (ended.empty()) return;
  for (auto& each : ended.mapped()) {
    if (!renewed.token) {
      answer_after_failure(each.filled, renewed.token.error());
      continue;
    }
    watch(each.filled, renewed.token->login);
    if (renewed.token->token.empty())
      answer_without_token(each.filled);
    else
      answer_with(each.filled, *renewed.token);
  }
}

/// The refresh goes on, and its token is stored for the next request.
void credentials_state::expire_token_waiters() {
  for (auto& [name, waiting] : renewals_) {
    for (auto& each : waiting) {
      if (each.deadline > now()) continue;
      if (still_works(each.filled))
        answer_after_failure(each.filled, {});
      else
        each.deadline = never;
    }
    std::erase_if(waiting, [this](const token_waiter& each) { return each.deadline <= now(); });
  }
}

void credentials_state::answer_with(entry_filled& filled, const protocol::bearer& token) {
  auto& launch = filled.launch;
  if (launch.transport == transport_kind::stdio) {
    launch.environment["OAUTH_ACCESS_TOKEN"] = token.token;
  } else {
    std::erase_if(launch.headers, is_authorization_header);
    launch.headers["Authorization"] = token.header();
    launch.dpop_key = token.dpop_key;
    launch.token = token.times;
  }
  launch.secrets.push_back(token.token);
  send(filled.request.asker, launch_resolved{filled.request.ticket, std::move(launch)});
}

/// A remote server is tried all the same, as it may want no login, or want one only for some calls.
void credentials_state::answer_without_token(entry_filled& filled) {
  const auto& refused = filled.request.refused;
  launch_resolved resolved{filled.request.ticket, filled.launch};
  if (filled.launch.transport == transport_kind::stdio)
    resolved.launch = error{errc::needs_auth, "needs a login for the URL in its oauth.resource"};
  else if (refused &&
           (refused->repeated || !filled.token.token.empty() || !has_new_headers(filled)))
    resolved.launch = oauth::error_for_challenge(*refused, filled.launch.oauth);
  send(filled.request.asker, std::move(resolved));
}

void credentials_state::answer_after_failure(entry_filled& filled, const error& failure) {
  const auto& refused = filled.request.refused;
  if (still_works(filled)) {
    auto& times = filled.token.times;
    times.renew_at = std::min(io_->wall_clock() + early_refresh_pause,
                              times.expires_at.value_or(milliseconds::max()));
    return answer_with(filled, filled.token);
  }
  // After a 403 the refresh was unlikely to help, so the refusal is reported instead of its
  // failure.
  const bool is_forbidden = refused && refused->status == 403;
  send(filled.request.asker,
       launch_resolved{
           filled.request.ticket,
           is_forbidden ? oauth::error_for_challenge(*refused, filled.launch.oauth) : failure});
}

}  // namespace troupe::actors
