#include "services/gateway/sign_on/key_cache.hpp"

#include "services/gateway/sign_on/identity_provider.hpp"
#include "transports/oauth/discovery.hpp"

namespace troupe::serving {
namespace {

/// Anybody can make the gateway fetch the keys, by sending a token with an unknown one.
constexpr std::chrono::seconds least_fetch_interval{1};
constexpr std::chrono::seconds pause_after_failed_fetch{5};
constexpr std::size_t most_awaiting_keys = 256;
constexpr std::chrono::minutes keys_fresh_for{5};
constexpr std::chrono::hours keys_usable_for{1};
constexpr std::chrono::hours keys_usable_in_outage_for{24};

}  // namespace

key_cache::key_cache(gateway_context& context, oidc_settings oidc, std::function<void()> on_change)
    : context_(context),
      oidc_(std::move(oidc)),
      on_change_(std::move(on_change)),
      next_fetch_(context.io),
      work_(context.io, context.offload) {
  fetch();
}

const oauth::key_set* key_cache::current() {
  const auto age = std::chrono::steady_clock::now() - fetched_at_;
  if (keys_.empty()) return nullptr;
  if (age < keys_fresh_for) return &keys_;
  if (!has_just_failed()) fetch_soon();
  return age < (failure_.empty() ? keys_usable_for : keys_usable_in_outage_for) ? &keys_ : nullptr;
}

bool key_cache::has_just_failed() const {
  return !failure_.empty() &&
         std::chrono::steady_clock::now() < tried_at_ + pause_after_failed_fetch;
}

bool key_cache::after_fetch(std::function<void()> then) {
  if (awaiting_next_fetch_.size() >= most_awaiting_keys) return false;
  // The first fetch serves the requests that come during it.
  (is_fetching_ && keys_.empty() && awaiting_this_fetch_.size() < most_awaiting_keys
       ? awaiting_this_fetch_
       : awaiting_next_fetch_)
      .push_back(std::move(then));
  fetch_soon();
  return true;
}

std::vector<std::function<void()>> key_cache::take_waiting() {
  auto all = std::exchange(awaiting_this_fetch_, {});
  for (auto& then : std::exchange(awaiting_next_fetch_, {})) all.push_back(std::move(then));
  return all;
}

void key_cache::fetch_soon() {
  if (!is_fetching_) next_fetch_.set(tried_at_ + least_fetch_interval, [this] { fetch(); });
}

void key_cache::fetch() {
  is_fetching_ = true;
  awaiting_this_fetch_ = std::exchange(awaiting_next_fetch_, {});
  work_.run(
      [oidc = oidc_](const std::stop_token& stop) -> result<oauth::key_set> {
        const auto provider = identity_provider_of(oidc);
        if (!provider) return provider.error();
        oauth::guarded_http_client http{*provider, stop};
        http.timeout = std::chrono::seconds{10};
        const auto found = oauth::discover_identity_provider(http, oidc.issuer);
        return found ? oauth::fetch_keys(http, found->issuer) : found.error();
      },
      [this](const result<oauth::key_set>& fetched) { on_fetched(fetched); });
}

void key_cache::on_fetched(const result<oauth::key_set>& fetched) {
  is_fetching_ = false;
  tried_at_ = std::chrono::steady_clock::now();
  if (fetched) {
    failure_.clear();
    fetched_at_ = tried_at_;
    if (std::exchange(keys_, *fetched).text() != keys_.text()) on_change_();
  } else if (std::exchange(failure_, fetched.error().message) != failure_) {
    context_.warn("the identity provider's keys could not be fetched: " + failure_);
  }
  if (!awaiting_next_fetch_.empty()) fetch_soon();
  for (const auto& then : std::exchange(awaiting_this_fetch_, {})) then();
}

}  // namespace troupe::serving
