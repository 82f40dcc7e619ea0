#include "transports/remote/auth_header_state.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "protocol/text/text.hpp"
#include "transports/http/client/request_head.hpp"

namespace troupe::transports {
namespace {

/// The wall clock, because a token also ages while the machine sleeps.
std::chrono::milliseconds since_1970() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
}

bool has_passed(const std::optional<std::chrono::milliseconds>& moment) {
  return moment && *moment <= since_1970();
}

}  // namespace

result<void> auth_header_state::adopt(const protocol::launch& target) {
  protocol::header_list headers{{"User-Agent", "troupe/" TROUPE_VERSION}};
  if (const auto address = protocol::parse_url(target.url); address && !address->user_info.empty())
    headers.emplace_back("Authorization", basic_authorization(*address));
  for (const auto& [name, given] : target.headers) {
    const auto value = protocol::trim(given);
    if (auto checked = protocol::check_header(name, value); !checked) return checked;
    protocol::set_header(headers, name, std::string{value});
  }
  if (headers != headers_) ++generation_;
  headers_ = std::move(headers);
  signer_.reset();
  if (const auto value = protocol::header_value(headers_, "Authorization");
      !target.dpop_key.empty())
    signer_.emplace(target.dpop_key, value.substr(value.find(' ') + 1));
  token_ = target.token;
  if (!token_.renew_at) token_.renew_at = token_.expires_at;
  return {};
}

void auth_header_state::add_proof(http_request& request) const {
  if (signer_ && !protocol::header_value(request.private_headers, "Authorization").empty())
    request.private_headers.emplace_back(
        "DPoP", signer_->prove(request.method, request.target, nonce_, since_1970()));
}

bool auth_header_state::take_nonce(const protocol::header_list& response) {
  if (!signer_) return false;
  auto given = protocol::header_value(response, "DPoP-Nonce");
  if (given.empty()) return false;
  nonce_ = std::move(given);
  return true;
}

bool auth_header_state::are_usable() {
  if (routine_ticket_ == 0 && has_passed(token_.renew_at)) ask_({routine_ticket_ = ++last_ticket_});
  return routine_ticket_ == 0 || !(restarting_session_ || has_passed(token_.expires_at));
}

void auth_header_state::restart_session() {
  restarting_session_ = true;
  ask_({routine_ticket_ = ++last_ticket_, std::nullopt, true});
}

void auth_header_state::park(std::uint64_t request, protocol::challenge refused, bool may_ask) {
  refused.authorization = protocol::header_value(headers_, "Authorization");
  for (auto& [ticket, open] : refusals_)
    if (open.refused == refused && open.may_ask == may_ask) return open.parked.push_back(request);
  refusals_[++last_ticket_] = {refused, may_ask, {request}};
  ask_({last_ticket_, std::move(refused), false, may_ask});
}

auto auth_header_state::apply(const credentials_response& answer) -> renewal_outcome {
  constexpr std::chrono::seconds least_pause{5};
  renewal_outcome made;
  if (auto open = refusals_.extract(answer.ticket)) {
    made.parked = std::move(open.mapped().parked);
    made.status = open.mapped().refused.status;
  } else if (answer.ticket == routine_ticket_) {
    routine_ticket_ = 0;
    made.restarts_session = std::exchange(restarting_session_, false);
  } else {
    return made;
  }
  if (const auto taken = answer.launch ? adopt(*answer.launch) : answer.launch.error(); !taken)
    made.failure = taken.error();
  // Without a better token the old one is tried, and the server has the last word.
  if (has_passed(token_.renew_at)) token_.renew_at = since_1970() + least_pause;
  return made;
}

}  // namespace troupe::transports
