// URLs, addresses and MCP's headers. Nothing here opens a connection or looks up a name.

#include "protocol/cluster/address.hpp"
#include "protocol/gateway/access.hpp"
#include "protocol/gateway/request_headers.hpp"
#include "protocol/gateway/trace_context.hpp"
#include "protocol/http/address.hpp"
#include "protocol/http/mirror.hpp"
#include "protocol/http/network.hpp"
#include "protocol/http/refusal.hpp"
#include "protocol/oauth/form.hpp"
#include "protocol/serving/uri_template.hpp"
#include "tests/fuzz/support/tools.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {
namespace {

/// What is checked must be what is sent, and must not break out of a request's head.
void check_spelling(protocol::url address) {
  MUST(is_visible(address.text()) && address.target.starts_with('/') && address.port != 0);
  address.user_info.clear();
  const auto again = protocol::parse_url(address.text());
  MUST(again && *again == address);
}

void check_urls(std::string_view first, std::string_view second) {
  MUST(protocol::percent_decode(protocol::percent_encode(first)) == first);
  const auto base = protocol::parse_url(first);
  if (!base) return;
  check_spelling(*base);
  if (const auto resolved = protocol::resolve_url(*base, second)) check_spelling(*resolved);
  if (const auto next = protocol::follow_redirect(*base, true, 302, second, 0)) {
    MUST(next->secure || !base->secure);
    MUST(!protocol::is_loopback(next->host) || protocol::is_loopback(base->host));
  } else {
    MUST(is_printable(next.error().message));
  }
  const auto proxy =
      protocol::proxy_for(*base, {"proxy.test", std::string{second}, std::string{second}});
  if (proxy && *proxy) MUST(!protocol::is_loopback(base->host) && !(*proxy)->secure);
}

void check_addresses(std::string_view first, std::string_view second) {
  if (const auto address = protocol::parse_address(first)) {
    MUST(first.find_first_not_of("0123456789abcdefABCDEF.:") == std::string_view::npos);
    MUST(protocol::in_range(*address, first));
    if (protocol::in_range(*address, second))
      MUST(protocol::parse_address(second.substr(0, second.find('/'))));
  }
  if (const auto member = protocol::split_address(first)) MUST(is_visible(member->host));
  if (protocol::is_own_host(first, {}, {}))
    MUST(protocol::lower_case(first).find("localhost") != std::string::npos ||
         first.find_first_not_of("0123456789abcdefABCDEF.:[]") == std::string_view::npos);
  if (protocol::classify_origin(first, second, {}) == protocol::origin_verdict::own)
    MUST(is_visible(second));
}

/// What Troupe's client writes, Troupe's gateway accepts.
void check_mirror(std::string_view first, std::string_view second) {
  const auto encoded = protocol::encode_header_value(first);
  MUST(is_printable(encoded) && protocol::decode_header_value(encoded) == first);
  MUST(protocol::decode_header_value(first).value_or("").size() <= first.size());

  const auto schema = oauth::read_object(std::string{first});
  const auto mirrored = protocol::mirrored_arguments(schema);
  if (!mirrored) return;
  const auto arguments = oauth::read_object(std::string{second});
  const auto headers = protocol::argument_headers(*mirrored, arguments);
  for (const auto& [name, value] : headers)
    MUST(protocol::is_http_token(name) && is_printable(value));
  MUST(!protocol::check_argument_headers(headers, schema, arguments));
}

void check_refusal(std::string_view body) {
  constexpr std::array statuses{200, 400, 404, 500, 503};
  const auto variant = choice(body, 4 * statuses.size());
  const auto status = statuses.at(variant / 4);
  const auto verdict = protocol::classify_response({1, variant % 2 == 0, false, variant % 4 < 2},
                                                   {status, "", std::string{body}});
  MUST(is_printable(verdict.failure.message));
  // No wording may get a call sent twice that the server has taken.
  if (status == 200 || status >= 500) MUST(verdict.failure.delivery == delivery::may_have_run);
}

/// Putting the variables back gives the URI.
void check_template(std::string_view pattern, std::string_view uri) {
  const auto parsed = protocol::uri_template::parse(pattern);
  const auto variables = parsed ? parsed->match(uri) : std::nullopt;
  if (!variables) return;
  MUST(is_json_line(variables->text()));
  if (!is_visible(uri) || uri.find('%') != std::string_view::npos) return;
  std::string filled{pattern};
  std::size_t at = 0;
  for (const auto& variable : protocol::json_view{*variables}.members()) {
    const auto value = variable.value.string().value();
    at = filled.find('{', at);
    filled.replace(at, filled.find('}', at) + 1 - at, value);
    at += value.size();
  }
  MUST(filled == uri);
}

void check_trace_context(std::string_view parent, std::string_view state) {
  const auto context = protocol::read_trace_context(parent, state);
  if (!context) return;
  const auto meta = protocol::with_trace_context({}, *context);
  MUST(is_json_line(meta.text()));
  const auto again =
      protocol::read_trace_context(protocol::json_view{meta}["traceparent"].string().value(), {});
  MUST(again && again->span == context->span && again->trace_high == context->trace_high &&
       again->trace_low == context->trace_low && again->sampled == context->sampled);
}

}  // namespace

void check_web(std::string_view input) {
  const auto lines = lines_of(input, 2);
  check_urls(lines[0], lines[1]);
  check_addresses(lines[0], lines[1]);
  check_mirror(lines[0], lines[1]);
  check_template(lines[0], lines[1]);
  check_trace_context(lines[0], lines[1]);
  check_refusal(input);
  check_oauth(input);
}

}  // namespace troupe::fuzz
