// Other people's servers over HTTP, through the public API.

#include <csignal>
#include <optional>

#include <troupe/troupe.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/network.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

struct remote_fixture : test::node_project {
  test::reserved_port port;
  test::command how;
  std::optional<test::process> server;
  std::optional<host> runtime;

  void start(const std::string& script, const std::string& mode, const std::string& path) {
    how = node_command(script, {mode});
    how.argv.insert(how.argv.begin() + 1,
                    {"--import", TROUPE_SOURCE_DIR "/tests/interop/on_loopback.js"});
    how.env["PORT"] = port.number();
    restart();
    host_options options;
    options.on_elicit = [](const question&, const responder<json_text>& answer) {
      answer(json_text::from({{"action", "accept"}, {"content", {{"name", "Ada"}}}}));
    };
    runtime.emplace(load({{"real", {{"url", "http://localhost:" + port.number() + path}}}}),
                    options);
    runtime->connect("real").get().value();
  }

  void start_everything(const std::string& mode, const std::string& path) {
    start("node_modules/.bin/mcp-server-everything", mode, path);
  }

  void restart() {
    if (server) {
      server->signal(SIGKILL);
      server->wait();
    }
    server.emplace(how).wait_for_error("listening on loopback");
  }

  std::string said(const std::string& tool, const json& arguments = json::object(),
                   call_options options = {}) const {
    return runtime->main_scope()
        .call(tool_id{"real", tool}, arguments, std::move(options))
        .get()
        .value()
        .text();
  }

  std::string revision() const { return runtime->describe("real").get()->info.protocol_version; }

  void check_everything() {
    CAF_CHECK_EQUAL(revision(), "2025-11-25");
    CAF_CHECK_EQUAL(said("echo", {{"message", "Zoë\n🎭"}}), "Echo: Zoë\n🎭");
    CHECK_CONTAINS(said("trigger-elicitation-request"), "Ada");
    const auto resources = runtime->resources("real").get().value().resources;
    CHECK_CONTAINS(runtime->read("real", resources.at(0).uri).get()->text(), "contents");
    for (int round = 0; round < 2; ++round) {
      restart();
      // Not read-only, so it is sent again only if it provably never ran.
      CHECK_CONTAINS(said("toggle-simulated-logging"), "Started");
    }
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(remote_tests, remote_fixture)

CAF_TEST(the everything server works and restarts over Streamable HTTP) {
  start_everything("streamableHttp", "/mcp");
  check_everything();
}

CAF_TEST(the everything server works and restarts over HTTP and SSE) {
  start_everything("sse", "/sse");
  check_everything();
}

CAF_TEST(a modern server works and restarts over HTTP) {
  start("modern_server.js", "", "/mcp");
  CAF_CHECK_EQUAL(revision(), "2026-07-28");
  // The server checks the argument against its header.
  CAF_CHECK_EQUAL(said("shout", {{"text", " Zoë"}}), " ZOË");
  said("add_tool", {{"name", "encore"}});
  CAF_CHECK_EQUAL(said("encore"), "this is encore");
  for (int round = 0; round < 2; ++round) {
    restart();
    CAF_CHECK_EQUAL(said("shout", {{"text", "again"}}), "AGAIN");
  }
}

CAF_TEST(a task of a modern server is followed through its question) {
  start("modern_server.js", "", "/mcp");
  CAF_CHECK_EQUAL(said("greet_later"), "hello Ada");
}

CAF_TEST_FIXTURE_SCOPE_END()
