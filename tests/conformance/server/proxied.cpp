// The official runner, against `troupe serve` in front of the same server.

#include <csignal>

#include "tests/conformance/server/runner.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

void check_through_gateway(const std::string& revision, std::size_t scored) {
  process server{{.argv = {TROUPE_BIN_DIR "/conformance-server", "0"}}};
  const temp_dir home;
  home.write("mcp.json",
             R"({"gateway": {"listWaitMs": 60000}, "mcpServers": {"fixtures": {"url": ")" +
                 served_url(server) + R"("}}})");
  process gateway{{.argv = {TROUPE_BIN_DIR "/troupe", "serve", "--http", "127.0.0.1:0"},
                   .env = {{"TROUPE_HOME", home.path()}},
                   .cwd = home.path()}};
  check_server_scenarios(served_url(gateway) + "/fixtures", revision, scored);
  gateway.signal(SIGTERM);
  CAF_CHECK_EQUAL(gateway.wait().status, 0);
}

}  // namespace

CAF_TEST(the gateway passes the legacy scenarios) {
  check_through_gateway("2025-11-25", 30);
}

CAF_TEST(the gateway passes the modern scenarios) {
  check_through_gateway("2026-07-28", 37);
}
