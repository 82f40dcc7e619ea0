// The official client, haproxy, two gateway replicas, a coordinator and a node.

#include <csignal>
#include <fstream>
#include <iterator>
#include <list>

#include <nlohmann/json.hpp>

#include "tests/interop/node_project.hpp"
#include "tests/support/network.hpp"
#include "tests/support/test.hpp"

using namespace troupe;

namespace {

struct balanced_replicas {
  balanced_replicas() {
    test::run(member("", {"cluster", "init", tls(""), "hub", "node", "replica"}));
    start(member("node", {"node", "--listen", address("node")}), "listening");
    const json far{{"command", TROUPE_BIN_DIR "/faulty-server"}, {"node", "n"}};
    auto coordinator = member("hub", {"serve", "--cluster-listen", address("hub")});
    coordinator.argv[2] = node.home.write(
        "hub.json",
        json{{"mcpServers", {{"far", far}}}, {"nodes", {{"n", address("node")}}}}.dump());
    start(coordinator, "far: connected");
    first = &start_replica("first");
    second = &start_replica("second");
    balancer = &start(
        {{"/usr/sbin/haproxy", "-db", "-f", node.home.write("haproxy.cfg", from_the_manual())}},
        "Health check for server");
  }

  /// The manual's configuration, with this test's addresses and a log.
  std::string from_the_manual() {
    std::ifstream file{TROUPE_SOURCE_DIR "/docs/cluster.md"};
    std::string text{std::istreambuf_iterator<char>{file}, {}};
    const std::string fence = "```haproxy\n";
    text.erase(0, text.find(fence) + fence.size());
    text.resize(text.find("```"));
    for (const auto& [written, name] : string_map{
             {"10.0.0.9:8080", "front"}, {"10.0.0.4:8080", "first"}, {"10.0.0.5:8080", "second"}})
      text.replace(text.find(written), written.size(), address(name));
    return "global\n  maxconn 100\n  log stderr format raw daemon\n" +
           text.insert(text.find("defaults\n") + 9, "  log global\n  option log-health-checks\n");
  }

  std::string tls(const std::string& name) const { return node.home.path() / "tls" / name; }
  std::string address(const std::string& name) { return "127.0.0.1:" + ports[name].number(); }

  test::command member(const std::string& name, std::vector<std::string> words) const {
    if (!name.empty()) words.insert(words.end(), {"--tls-dir", tls(name)});
    return node.troupe_command(json::object(), words);
  }

  test::process& start(const test::command& what, const std::string& when_ready) {
    auto& started = running.emplace_back(what);
    started.wait_for_error(when_ready);
    return started;
  }

  test::process& start_replica(const std::string& name) {
    return start(member("replica", {"--join", address("hub"), "serve", "--http", address(name)}),
                 "Serving MCP");
  }

  test::process& start_client(const std::string& mode) {
    return running.emplace_back(node.node_command(
        "replica_client.js",
        {"http://" + address("front") + "/mcp", mode, node.home.path() / "written"}));
  }

  /// Ends the client, and checks that each of its calls has succeeded and has run once.
  void check_calls(test::process& client) const {
    client.close_input();
    std::string expected;
    int number = 0;
    for (auto line = client.read_line(); line; line = client.read_line()) {
      CAF_CHECK_EQUAL(*line, "written");
      expected.append(std::to_string(number++)) += '\n';
    }
    CAF_CHECK_EQUAL(client.wait().status, 0);
    CAF_CHECK_EQUAL(node.home.read("written"), expected);
  }

  const test::node_project node;
  std::map<std::string, test::reserved_port> ports;
  std::list<test::process> running;
  test::process* first = nullptr;
  test::process* second = nullptr;
  test::process* balancer = nullptr;
};

/// Part of a replica's line for a call.
constexpr auto served_a_call = "write";

}  // namespace

CAF_TEST_FIXTURE_SCOPE(replica_tests, balanced_replicas)

CAF_TEST(a modern client is served while one of two replicas is restarted) {
  auto& client = start_client("auto");
  CAF_CHECK_EQUAL(client.read_line().value(), "2026-07-28");
  first->wait_for_error(served_a_call);
  second->wait_for_error(served_a_call);
  // A request that met the replica's very last moment would be refused.
  client.write("pause");
  client.wait_for_error("paused");
  first->signal(SIGTERM);
  CAF_CHECK_EQUAL(first->wait().status, 0);
  client.write("go on");
  balancer->wait_for_error("is DOWN");
  start_replica("first").wait_for_error(served_a_call);
  check_calls(client);
}

CAF_TEST(a legacy client stays with the replica that has its session) {
  auto& client = start_client("legacy");
  CAF_CHECK_EQUAL(client.read_line().value(), "2025-11-25");
  CAF_CHECK(test::wait_for_text(node.home.path() / "written", "\n10\n"));
  check_calls(client);
}

CAF_TEST_FIXTURE_SCOPE_END()
