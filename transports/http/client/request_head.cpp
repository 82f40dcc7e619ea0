#include "transports/http/client/request_head.hpp"

#include <algorithm>
#include <array>

#include "protocol/text/ascii.hpp"
#include "protocol/text/base64.hpp"

namespace troupe::transports {
namespace {

void append_field(std::string& head, std::string_view name, std::string_view value) {
  head += name;
  (head += ':') += ' ';
  head += value;
  (head += '\r') += '\n';
}

std::string begin_head(std::string_view method, std::string_view target, std::string_view host,
                       const protocol::url* proxy) {
  // With room for a small body.
  constexpr std::size_t usual_bytes = 768;
  std::string head;
  head.reserve(usual_bytes);
  head.append(method).append(" ").append(target).append(" HTTP/1.1\r\n");
  append_field(head, "Host", host);
  if (proxy != nullptr && !proxy->user_info.empty())
    append_field(head, "Proxy-Authorization", basic_authorization(*proxy));
  return head;
}

bool frames_message(std::string_view name) {
  constexpr std::array<std::string_view, 7> own{
      "Host",    "Content-Length", "Transfer-Encoding", "Connection",
      "Upgrade", "Expect",         "Accept-Encoding"};
  return std::ranges::any_of(
      own, [&](std::string_view known) { return protocol::equals_ignoring_case(name, known); });
}

}  // namespace

std::string basic_authorization(const protocol::url& holder) {
  const auto& pair = holder.user_info;
  return "Basic " + protocol::base64(pair.find(':') == std::string::npos ? pair + ':' : pair);
}

std::string write_request_head(std::string_view method, const protocol::url& target,
                               const protocol::url* proxy, const protocol::header_list& defaults,
                               const protocol::header_list& headers, std::size_t body_bytes) {
  auto head = begin_head(method, proxy != nullptr ? target.text() : target.target,
                         target.authority(), proxy);
  for (const auto& field : defaults) {
    const auto replaces_it = [&](const auto& own) {
      return protocol::equals_ignoring_case(own.first, field.first);
    };
    if (!frames_message(field.first) && std::ranges::none_of(headers, replaces_it))
      append_field(head, field.first, field.second);
  }
  for (const auto& [name, value] : headers)
    if (!frames_message(name)) append_field(head, name, value);
  head += "Accept-Encoding: identity\r\n";
  if (method == "POST" || body_bytes > 0)
    append_field(head, "Content-Length", std::to_string(body_bytes));
  return head += "\r\n";
}

std::string write_connect_head(const protocol::url& target, const protocol::url& proxy) {
  const auto place = host_and_port(target);
  return begin_head("CONNECT", place, place, &proxy) + "\r\n";
}

std::string host_and_port(const protocol::url& place) {
  const bool bracketed = place.host.find(':') != std::string::npos;
  return (bracketed ? '[' + place.host + ']' : place.host) + ':' + std::to_string(place.port);
}

}  // namespace troupe::transports
