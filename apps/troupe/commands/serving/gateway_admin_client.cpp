#include "apps/troupe/commands/serving/gateway_admin_client.hpp"

#include <atomic>

#include "apps/troupe/output/servers.hpp"
#include "protocol/gateway/tracing_options.hpp"
#include "protocol/lifecycle/server_json.hpp"
#include "protocol/text/text.hpp"
#include "transports/oauth/blocking_request.hpp"
#include "transports/threads/thread_pool.hpp"

namespace troupe::cli {
namespace {

/// Takes the URL that `serve` prints, or the same without `/mcp`.
result<protocol::url> admin_url(const std::string& given, const std::string& path) {
  auto url = protocol::parse_url(given);
  if (!url) return usage_error("--gateway: the URL " + url.error().message);
  if (!url->secure && !protocol::is_loopback(url->host))
    return usage_error(
        "--gateway: the token would cross the network in the clear; use https, or forward a "
        "loopback port to the gateway");
  std::string base{url->path()};
  for (const std::string_view tail : {"/", "/mcp"})
    if (base.ends_with(tail)) base.resize(base.size() - tail.size());
  url->target = base + "/admin/" + path;
  return url;
}

result<json_text> read_admin_answer(const protocol::url& url, oauth::http_response response) {
  constexpr std::size_t longest_shown = 200;
  const auto start = std::string{protocol::trim(response.body).substr(0, longest_shown)};
  auto body = json_text::parse(std::move(response.body));
  if (body && response.status == 200) return body;
  const auto failure = body ? protocol::json_view{*body}["error"] : protocol::json_view{};
  if (const auto message = failure["message"].string())
    return error{protocol::errc_named(failure["code"].string().value_or("")),
                 protocol::escape_text(*message)};
  return error{errc::unreachable,
               protocol::escape_line(url.shown() + " answered " + std::to_string(response.status) +
                                     ": " + start)};
}

}  // namespace

parameter gateway_option() {
  return {"--gateway", "URL", "Act on that running gateway, with the token in TROUPE_ADMIN_TOKEN"};
}

result<json_text> ask_gateway(command_context& current, const invocation& line,
                              const std::string& method, const std::string& path) {
  const auto variable = protocol::variables_in(current.environment);
  const auto url = admin_url(line.value("--gateway"), path);
  if (!url) return url.error();
  const std::string token{protocol::trim(variable("TROUPE_ADMIN_TOKEN").value_or(""))};
  if (token.empty() || !protocol::check_header("Authorization", token))
    return usage_error(
        "--gateway needs a token in TROUPE_ADMIN_TOKEN; `troupe token add NAME --admin` makes one");

  const settings usual;
  const std::stop_source cancel;
  // A restart may take as long as a first launch.
  const oauth::request_options options{
      protocol::network_from(variable), usual.limits.header_bytes, usual.connect_timeout,
      method == "POST" ? 2 * usual.first_launch_timeout : usual.tool_timeout, cancel.get_token()};
  result<oauth::http_response> response = error{};
  std::atomic<bool> is_done{false};
  transports::thread_pool sender{1};
  sender.post([&] {
    oauth::ssrf_policy named_by_the_user;
    named_by_the_user.trust(*url);
    response = oauth::send_blocking(*url, {method, {{"Authorization", "Bearer " + token}}}, options,
                                    named_by_the_user);
    is_done = true;
    current.loop.wake();
  });
  const auto waited = current.wait_until([&] { return is_done.load(); }, "asking the gateway");
  cancel.request_stop();
  sender.stop();
  if (!waited) return waited.error();
  if (!response) return response.error();
  return read_admin_answer(*url, std::move(*response));
}

result<std::vector<server_info>> print_gateway_servers(command_context& current,
                                                       const invocation& line,
                                                       const std::string& method,
                                                       const std::string& path) {
  const auto answer = ask_gateway(current, line, method, path);
  if (!answer) return answer.error();
  std::vector<server_info> servers;
  for (const auto& item : protocol::json_view{*answer}["servers"].elements())
    servers.push_back(protocol::server_in(item.value));
  current.succeed(answer->text(), servers.empty()
                                      ? "The gateway has no servers.\n"
                                      : servers_text(servers, current.screen.out_style()));
  return servers;
}

result<std::vector<json_text>> gateway_copies(command_context& current, const invocation& line) {
  const auto answer = ask_gateway(current, line, "GET", "copies");
  if (!answer) return answer.error();
  std::vector<json_text> copies;
  for (const auto& item : protocol::json_view{*answer}["copies"].elements())
    if (!line.has("SERVER") || item.value["name"].is(line.value("SERVER")))
      copies.push_back(protocol::slice(*answer, item.value));
  return copies;
}

std::string people_of(const json_text& copy) {
  std::vector<std::string> names;
  for (const auto& name : protocol::json_view{copy}["people"].elements())
    names.push_back(protocol::escape_line(name.value.string().value_or("")));
  return names.empty() ? "-" : join(names, ", ");
}

}  // namespace troupe::cli
