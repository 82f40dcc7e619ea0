// The official clients, against a server written on Troupe.

#include <nlohmann/json.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

void check_client(const std::string& client, const std::string& expected_version) {
  const test::node_project node;
  const auto ran = test::run(
      node.node_command("official_client.js", {client, TROUPE_BIN_DIR "/interop-greeter"}));
  if (ran.status != 0) CAF_FAIL("the client failed: " << ran.err);
  const auto seen = json::parse(ran.out);
  auto at = [&](const char* pointer) { return seen.at(json::json_pointer{pointer}).dump(); };
  CAF_CHECK_EQUAL(at("/version"), '"' + expected_version + '"');
  CAF_CHECK_EQUAL(at("/server"), R"("greeter")");
  CAF_CHECK_EQUAL(at("/tools"), R"(["add","greet"])");
  CAF_CHECK_EQUAL(at("/greeting/content/0/text"), R"("Hello, Zoë")");
  CAF_CHECK_EQUAL(at("/sum/structuredContent"), R"({"sum":42})");
  CAF_CHECK_EQUAL(at("/refusal/isError"), "true");
}

}  // namespace

CAF_TEST(the first official client lists and calls in the legacy era) {
  check_client("v1", "2025-11-25");
}

CAF_TEST(the second official client lists and calls in the legacy era) {
  check_client("v2-legacy", "2025-11-25");
}

CAF_TEST(the second official client detects the modern era and lists and calls in it) {
  check_client("v2-auto", "2026-07-28");
}
