#include <filesystem>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(command_tests, test_cluster)

CAF_TEST(init adds members to a cluster and never replaces a key) {
  const auto init = [this](const words& names) {
    words line{"cluster", "init", "tls"};
    line.insert(line.end(), names.begin(), names.end());
    return run(troupe("", line));
  };
  const auto key = dir.read("tls/a/key.pem");
  for (const auto& wrong : {words{}, words{"c", "a"}, words{"c", "c"}, words{"c", "../d"}})
    CAF_CHECK_EQUAL(init(wrong).status, 2);
  CAF_CHECK(dir.read("tls/a/key.pem") == key && !std::filesystem::exists(tls("c")));
  CAF_CHECK_EQUAL(init({"c"}).status, 0);
  CAF_CHECK_EQUAL(dir.read("tls/c/ca.pem"), dir.read("tls/a/ca.pem"));
  using std::filesystem::perms;
  for (const auto* secret : {"c/key.pem", "ca-key.pem"})
    CAF_CHECK(std::filesystem::status(tls(secret)).permissions() ==
              (perms::owner_read | perms::owner_write));
}

CAF_TEST(joined commands use the servers of the cluster and show where each runs) {
  run_node("a");
  add("far", {"a"});
  add("near", {});
  run_coordinator();
  // The same names in the member's own file start nothing.
  dir.write("home-guest/mcp.json", q("{'mcpServers':{'far':{'command':'false'}}}"));
  const auto listed = run_joined({"list", "--json"});
  CAF_CHECK_EQUAL(listed.status, 0);
  CHECK_JSON(listed.out, "'node':'a'},{'name':'near'");
  CHECK_CONTAINS(run_joined({"list"}).out, "2025-11-25  a\n");
  CAF_CHECK_EQUAL(run_joined({"call", "far", "env", "name=WHERE"}).out, "a\n");
  const auto before = run_joined({"call", "far", "pid"}).out;
  CAF_CHECK_EQUAL(run_joined({"reconnect", "far"}).status, 0);
  CAF_CHECK_NOT_EQUAL(run_joined({"call", "far", "pid"}).out, before);
  CHECK_CONTAINS(run_joined({"reload"}).out, "The coordinator has reloaded");

  const auto status = run_joined({"cluster", "status", "--json"});
  CAF_CHECK_EQUAL(status.status, 1);
  CHECK_JSON(status.out, "'status':'up','servers':['far']},{'name':'b'");
  CHECK_JSON(status.out, "'status':'down','servers':[],'error':'cannot reach node");
  const auto drained = run_joined({"cluster", "drain", "a"});
  CHECK_CONTAINS(drained.out, "draining  far");
  CHECK_CONTAINS(drained.err, "these stay: far");
  CHECK_CONTAINS(run_joined({"cluster", "resume", "a"}).out, "up        far");
}

CAF_TEST(a mistake on the command line is named) {
  run_node("a");
  const std::pair<words, std::string> cases[] = {
      {{"cluster", "status"}, "name the coordinator with --join"},
      {{"cluster", "drain"}, "usage: troupe cluster drain NODE"},
      {{"node"}, "--listen is missing"},
      {{"node", "--listen", "7401"}, "an address is HOST:PORT"},
      {{"node", "--listen", addresses.at("a")}, "Address already in use"},
      {{"--join", "hub", "list"}, "\"hub\" is not HOST:PORT"},
      {{"--join", addresses.at("hub"), "serve", "--cluster-listen", "127.0.0.1:0"}, "either joins"},
      {{"--join", addresses.at("hub"), "doctor"}, "only this machine's own servers"},
      {{"--join", addresses.at("hub"), "attach"}, "never part of a cluster"}};
  for (const auto& [line, complaint] : cases) {
    const auto refused = run(troupe("guest", line));
    CAF_CHECK_EQUAL(refused.status, 2);
    CHECK_CONTAINS(refused.err, complaint);
  }
  const auto alone = run_joined({"call", "far", "pid"});
  CAF_CHECK_EQUAL(alone.status, 4);
  CHECK_CONTAINS(alone.err, "cannot reach the coordinator at " + addresses.at("hub"));
}

CAF_TEST(the demo kills a node and shows the move) {
  const auto shown = run(troupe("", {"demo", "--cluster"}));
  CAF_CHECK_EQUAL(shown.status, 0);
  CHECK_CONTAINS(shown.out, "It gets SIGKILL");
  CHECK_CONTAINS(shown.out, "ledger connected: 2 tools, on ");
  CHECK_CONTAINS(shown.out, "1. paid 25 to Ada\n2. paid 40 to Grace\n");
}

CAF_TEST_FIXTURE_SCOPE_END()
