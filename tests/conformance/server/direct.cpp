// The official runner, against an in-process server that is served alone.

#include <csignal>

#include "tests/conformance/server/runner.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

void check_directly(const std::string& revision, std::size_t scored) {
  process server{{.argv = {TROUPE_BIN_DIR "/conformance-server", "0"}}};
  check_server_scenarios(served_url(server), revision, scored);
  server.signal(SIGTERM);
  CAF_CHECK_EQUAL(server.wait().status, 0);
}

}  // namespace

CAF_TEST(a server that is served alone passes the legacy scenarios) {
  check_directly("2025-11-25", 30);
}

CAF_TEST(a server that is served alone passes the modern scenarios) {
  check_directly("2026-07-28", 37);
}
