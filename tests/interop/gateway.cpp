// The official clients and servers of both eras, with the gateway between them.

#include <sstream>

#include <nlohmann/json.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

CAF_TEST(progress and cancellation and elicitation work in every pairing of client and server) {
  const test::node_project node;
  json servers;
  for (const std::string era : {"legacy", "modern"}) {
    const auto argv = node.node_command("gateway_upstream.js", {era}).argv;
    servers[era] = {{"command", argv[0]}, {"args", {argv[1], argv[2]}}};
  }
  const auto file = node.home.write("gateway.json", json{{"mcpServers", servers},
                                                         {"gateway", {{"listWaitMs", 60'000}}},
                                                         {"probeTimeoutMs", 60'000}}
                                                        .dump());
  auto over_http = node.troupe_command({}, {"serve", "--http", "127.0.0.1:0"});
  over_http.argv[2] = file;
  test::process gateway{over_http};
  const auto said = gateway.wait_for_error("/mcp\n");
  const auto start = said.find("http://");
  const auto url = said.substr(start, said.find('\n', start) - start);

  const auto ran = test::run(node.node_command(
      "gateway_client.js", {url, over_http.argv[0], "--config", file, "serve", "--stdio"}));
  if (ran.status != 0) CAF_FAIL("the client failed: " << ran.out << ran.err);
  std::istringstream lines{ran.out};
  int pairings = 0;
  for (std::string line; std::getline(lines, line); ++pairings) {
    CHECK_CONTAINS(
        line, R"("tools":6,"seen":{"progress":[1,2],"work":"cancelled","greeting":"re: Who?"})");
    const auto pairing = json::parse(line);
    CAF_CHECK_EQUAL(pairing.value("version", "") == "2026-07-28", pairing["name"] == "v2-auto");
  }
  CAF_CHECK_EQUAL(pairings, 12);
}
