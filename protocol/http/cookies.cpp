#include "protocol/http/cookies.hpp"

#include <algorithm>
#include <utility>

#include "protocol/http/dates.hpp"
#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

/// Takes `name=value` and the semicolon behind it off the front of `text`.
std::pair<std::string_view, std::string_view> take_cookie_pair(std::string_view& text) {
  const auto pair = text.substr(0, text.find(';'));
  text.remove_prefix(std::min(text.size(), pair.size() + 1));
  const auto name = pair.substr(0, pair.find('='));
  return {trim(name), trim(pair.substr(std::min(pair.size(), name.size() + 1)))};
}

}  // namespace

void cookie_jar::store(const url& from, std::string_view set_cookie, clock::time_point now) {
  // RFC 6265 asks for at least this much.
  constexpr std::size_t most_cookies = 50;
  constexpr std::size_t longest_cookie = 4096;
  const auto [name, value] = take_cookie_pair(set_cookie);
  if (name.empty() || name.size() + value.size() > longest_cookie ||
      !check_header("Cookie", std::string{name}.append(value)))
    return;
  cookie made{from.origin(), std::string{name}, std::string{value}};
  std::optional<std::chrono::seconds> max_age;
  std::optional<std::chrono::seconds> until_date;
  while (!set_cookie.empty()) {
    const auto [attribute, setting] = take_cookie_pair(set_cookie);
    if (equals_ignoring_case(attribute, "Max-Age")) max_age = read_delay(setting, now);
    if (equals_ignoring_case(attribute, "Expires")) until_date = read_delay(setting, now);
  }
  if (const auto lifetime = max_age ? max_age : until_date) made.expires = now + *lifetime;
  std::erase_if(cookies_, [&](const cookie& known) {
    return known.origin == made.origin && known.name == made.name;
  });
  if (made.expires > now) cookies_.push_back(std::move(made));
  if (cookies_.size() > most_cookies) cookies_.erase(cookies_.begin());
}

void cookie_jar::add_to(header_list& headers, const url& target, clock::time_point now) const {
  const auto origin = target.origin();
  auto all = header_value(headers, "Cookie");
  for (const auto& each : cookies_)
    if (each.origin == origin && each.expires > now)
      all.append(all.empty() ? "" : "; ").append(each.name).append("=").append(each.value);
  if (!all.empty()) set_header(headers, "Cookie", std::move(all));
}

}  // namespace troupe::protocol
