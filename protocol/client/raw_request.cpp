#include "protocol/client/raw_request.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

result<void> check_raw_request(std::string_view method, const json_text& params) {
  constexpr std::string_view use_subscribe = "use host::subscribe";
  constexpr std::pair<std::string_view, std::string_view> reserved[] = {
      {"initialize", "Troupe makes the handshake itself"},
      {"tools/call", "use scope::call, which applies the limits and approval"},
      {"resources/subscribe", use_subscribe},
      {"resources/unsubscribe", use_subscribe},
      {"subscriptions/listen", use_subscribe}};
  const auto refusal = [&](std::string_view why) {
    return error{errc::usage,
                 std::string{method} + " cannot be sent as a raw request: " + std::string{why}};
  };
  // Over HTTP the method is also a header.
  constexpr std::size_t longest_method = 256;
  if (method.empty() || method.size() > longest_method ||
      !std::ranges::all_of(method, [](char c) { return c > ' ' && c <= '~'; }))
    return error{errc::usage,
                 "a method must be 1 to 256 printable ASCII characters, with no space"};
  for (const auto& [name, why] : reserved)
    if (method == name) return refusal(why);
  if (method.starts_with("notifications/")) return refusal("it is a notification");
  if (!params.empty() && !json_view{params}.is_object())
    return error{errc::usage, "a request's params must be a JSON object"};
  if (!json_view{params}["_meta"].empty())
    return error{errc::usage, "a request's params must have no _meta, which Troupe writes"};
  return {};
}

}  // namespace troupe::protocol
