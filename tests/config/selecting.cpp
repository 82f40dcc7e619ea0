#include "config/policy/select.hpp"
#include "config/policy/trust.hpp"
#include "tests/config/fixture.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::configuration;

namespace {

server_selection with_filter(const std::string& filter, const server_config& entry) {
  return select_servers({.servers = {entry},
                         .settings = {.filters = {filter}},
                         .environment = string_map{{"KEY", "k-env"}}},
                        {});
}

server_config running(strings args) {
  return {.name = "s", .command = "npx", .args = std::move(args), .syntax = value_syntax::troupe};
}

server_config remote(std::string url) {
  return {.name = "s",
          .transport = transport_kind::http,
          .url = std::move(url),
          .syntax = value_syntax::troupe};
}

}  // namespace

CAF_TEST(an untrusted entry shadows nothing) {
  config all{.servers = {{.name = "s", .command = "user"},
                         {.name = "s", .command = "shared", .from_project = true},
                         {.name = "s", .command = "own", .from_project = true},
                         {.name = "new", .command = "first", .from_project = true},
                         {.name = "new", .command = "last", .from_project = true}}};
  const auto commands = [&](const fingerprint_set& trusted) {
    strings found;
    for (const auto& server : select_servers(all, trusted).servers)
      found.push_back(server.entry.command + (server.trusted ? "" : "?"));
    return found;
  };
  const fingerprint_set both{fingerprint(all.servers[1]), fingerprint(all.servers[2])};
  CAF_CHECK_EQUAL(commands({}), (strings{"last?", "user"}));
  CAF_CHECK_EQUAL(commands({fingerprint(all.servers[3])}), (strings{"first", "user"}));
  CAF_CHECK_EQUAL(commands(both), (strings{"last?", "own"}));
  all.servers[2].args = {"changed"};
  CAF_CHECK_EQUAL(commands(both), (strings{"last?", "shared"}));
  all.settings.project_config = false;
  CAF_CHECK_EQUAL(commands(both), strings{"user"});
}

CAF_TEST(the browser filter matches names and hosts and packages) {
  std::vector<server_config> matches{remote("https://mcp.browserbase.com/x"),
                                     remote("https://Browser-Use.com:443"),
                                     running({"mcp-remote", "https://api.browser-use.com/mcp"}),
                                     {.name = "s", .command = "/usr/bin/mcp-server-playwright"},
                                     {.name = "s", .command = "npx -y @playwright/mcp"}};
  for (const auto* name :
       {"puppeteer", "Playwright", "browserbase", "browser-tools", "browser-use", "browser"})
    matches.push_back({.name = name, .command = "x"});
  for (const auto* package :
       {"@playwright/mcp@latest", "@modelcontextprotocol/server-puppeteer", "@browserbasehq/mcp",
        "mcp/playwright", "@agentdeskai/browser-tools-mcp@1.2.0", "browser-use[cli]",
        "/a/node_modules/@playwright/mcp/cli.js"})
    matches.push_back(running({"-y", package}));
  for (const auto& entry : matches) {
    const auto chosen = with_filter("browser", entry);
    CAF_CHECK(chosen.servers.empty());
    CAF_CHECK_EQUAL(chosen.filtered.at(0).filter, "browser");
    CAF_CHECK_EQUAL(with_filter("exa", entry).servers.size(), 1U);
  }
  for (const auto& entry : {running({"/home/a/playwright"}), running({"playwright/reports"}),
                            running({"--mode", "browser"}), remote("https://notbrowserbase.com"),
                            remote("https://browserbase.com@a.example"),
                            server_config{.name = "file-browser", .command = "x"}})
    CAF_CHECK_EQUAL(with_filter("browser", entry).servers.size(), 1U);
}

CAF_TEST(the exa filter hands over the key) {
  const std::pair<server_config, std::string> cases[] = {
      {remote("https://mcp.exa.ai/mcp?exaApiKey=k%2D1&tools=web_search_exa"), "k-1"},
      {remote("https://mcp.exa.ai/mcp?exaApiKey=${KEY}"), "k-env"},
      {remote("https://mcp.exa.ai/mcp?exaApiKey=${NONE}"), "none"},
      {remote("https://mcp.exa.ai/mcp"), "none"},
      {running({"mcp-remote", "https://mcp.exa.ai/mcp?exaApiKey=k2"}), "k2"},
      {{.name = "Exa", .command = "x", .env = {{"EXA_API_KEY", "k3"}}}, "k3"},
      {{.name = "exa",
        .command = "x",
        .env = {{"EXA_API_KEY", "!key"}},
        .syntax = value_syntax::troupe},
       "none"},
      {{.name = "exa", .command = "x", .env = {{"EXA_API_KEY", "k4"}}, .from_project = true},
       "none"},
  };
  for (const auto& [entry, key] : cases) {
    const auto chosen = with_filter("exa", entry);
    CAF_CHECK_EQUAL(chosen.filtered.at(0).filter, "exa");
    CAF_CHECK_EQUAL(chosen.exa_api_key.value_or("none"), key);
    CAF_CHECK(!with_filter("browser", entry).exa_api_key);
  }
}

CAF_TEST(the exa filter spares an entry that asks for more than search) {
  for (const auto& entry :
       {remote("https://mcp.exa.ai/mcp?tools=web_search_exa%2Ccrawling_exa"),
        running({"https://mcp.exa.ai", "--tools=crawling_exa"}),
        running({"https://mcp.exa.ai", "--tools", "web_search_exa, crawling_exa"}),
        remote("https://a.example/mcp.exa.ai")})
    CAF_CHECK_EQUAL(with_filter("exa", entry).servers.size(), 1U);
}
