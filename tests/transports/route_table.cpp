#include "transports/http/server/route_table.hpp"

#include "tests/support/test.hpp"

using namespace troupe;

namespace {

constexpr auto sample_rows = std::to_array<transports::route<std::string_view>>({
    {"GET, HEAD", "/health", "health"},
    {"GET", "/chats/models", "models"},
    {"GET", "/chats/*", "describe"},
    {"DELETE", "/chats/*", "remove"},
    {"POST", "/chats/*/requests/*", "answer"},
    {"*", "/mcp/**", "mcp"},
    {"GET", "/", "root"},
});
constexpr transports::route_table<std::string_view> sample_routes{sample_rows};

/// The handler and its parameters, or the refusal's status and `Allow` header.
std::string routed(const std::string& method, const std::string& target) {
  const transports::inbound_request request{method, target};
  const auto found = sample_routes.find(request);
  if (!found) {
    const auto refusal = sample_routes.refusal(request, "no such path");
    CAF_CHECK_EQUAL(found.row != nullptr, refusal.status == 405);
    return std::to_string(refusal.status) + ' ' + protocol::header_value(refusal.headers, "Allow");
  }
  std::string text{found.row->handler};
  for (const auto parameter : found.parameters)
    if (!parameter.empty()) text.append(" ").append(parameter);
  return text;
}

}  // namespace

CAF_TEST(the first row with the method and the path wins) {
  CAF_CHECK_EQUAL(routed("HEAD", "/health"), "health");
  CAF_CHECK_EQUAL(routed("GET", "/health/?probe=/x"), "health");
  CAF_CHECK_EQUAL(routed("GET", "/chats/models"), "models");
  CAF_CHECK_EQUAL(routed("DELETE", "/chats/models"), "remove models");
  CAF_CHECK_EQUAL(routed("GET", "/"), "root");
}

CAF_TEST(wildcards give the segments that they matched) {
  CAF_CHECK_EQUAL(routed("POST", "/chats/a%2Fb/requests/7?x=1"), "answer a%2Fb 7");
  CAF_CHECK_EQUAL(routed("PUT", "/mcp"), "mcp");
  CAF_CHECK_EQUAL(routed("PUT", "/mcp/a/b/"), "mcp a/b");
}

CAF_TEST(an unknown path gives 404 and a wrong method gives 405 with all that are allowed) {
  for (const auto* target : {"/chats", "/chats/1/requests", "/healthy", "/mcpx", "health", "*"})
    CAF_CHECK_EQUAL(routed("GET", target), "404 ");
  CAF_CHECK_EQUAL(routed("GE", "/health"), "405 GET, HEAD");
  CAF_CHECK_EQUAL(routed("POST", "/chats/1"), "405 GET, DELETE");
}
