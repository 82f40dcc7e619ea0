// Whose state a cluster's only copy of a server holds, and who is told when that state is lost.

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// Has two joined hosts, and servers with a current database: `far` on a node, `near` on the
/// coordinator, and `common` on the node for everybody.
struct stateful_cluster : test_cluster {
  void start() {
    open_node("a");
    add("far", {"a"}, {"--state"});
    add("near", {}, {"--state"});
    add("common", {"a"}, {"--state"}).share = share_mode::global;
    hub = &open_coordinator();
    first = &open_client();
    second = &open_client({}, "other");
    for (auto* member : {first, second}) member->wait_ready().get().value();
  }

  static std::string use_scratch(const host& caller, const std::string& server) {
    return text_of(begin_call(caller, server, "use", "{'name':'scratch'}"));
  }

  /// The database that the row went into, or the error.
  static std::string insert(const host& caller, const std::string& server) {
    return text_of(begin_call(caller, server, "insert"));
  }

  /// Reads until the server has started afresh and has no owner.
  static bool becomes_free(const host& reader, const std::string& server) {
    for (const auto end = std::chrono::steady_clock::now() + patience;
         std::chrono::steady_clock::now() < end;)
      if (const auto read = begin_call(reader, server, "current").get())
        return read->text() == "production";
    return false;
  }

  host* hub = nullptr;
  host* first = nullptr;
  host* second = nullptr;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(ownership_tests, stateful_cluster)

CAF_TEST(each member is a client of its own with all its scopes) {
  start();
  for (const std::string server : {"far", "near"}) {
    CAF_REQUIRE_EQUAL(use_scratch(*first, server), "scratch");
    CAF_CHECK_EQUAL(insert(*second, server), "denied not_sent");
    CAF_CHECK_EQUAL(insert(*hub, server), "denied not_sent");
    CAF_CHECK_EQUAL(text_of(first->open_scope("helper").call(tool_id{server, "insert"},
                                                             json_text::parse("{}").value())),
                    "scratch");
  }
  CAF_REQUIRE_EQUAL(use_scratch(*first, "common"), "scratch");
  CAF_CHECK_EQUAL(insert(*second, "common"), "scratch");
}

CAF_TEST(a host owns a server until it leaves and not only while the scope that wrote is open) {
  start();
  for (const std::string server : {"far", "near"}) {
    auto brief = first->open_scope("brief " + server);
    CAF_REQUIRE_EQUAL(text_of(brief.call(tool_id{server, "use"},
                                         json_text::parse(R"({"name":"scratch"})").value())),
                      "scratch");
    brief.close();
    CAF_CHECK_EQUAL(insert(*second, server), "denied not_sent");
    CAF_CHECK_EQUAL(insert(*first, server), "scratch");
  }
  close("guest");
  for (const std::string server : {"far", "near"}) {
    CAF_REQUIRE(becomes_free(*second, server));
    CAF_CHECK_EQUAL(insert(*second, server), "production");
  }
}

CAF_TEST(a restart is reported to each writer but the one that asked for it) {
  start();
  for (const auto* writer : {first, second, hub}) use_scratch(*writer, "common");
  second->reconnect("common").get().value();
  CAF_CHECK_EQUAL(insert(*second, "common"), "production");
  for (const auto* writer : {first, hub}) {
    CAF_CHECK_EQUAL(insert(*writer, "common"), "state_lost not_sent");
    CAF_CHECK_EQUAL(insert(*writer, "common"), "production");
  }

  first->disconnect("common").get().value();
  CAF_CHECK_EQUAL(insert(*first, "common"), "production");
  CAF_CHECK_EQUAL(insert(*hub, "common"), "state_lost not_sent");
  hub->reconnect("common").get().value();
  CAF_CHECK_EQUAL(insert(*hub, "common"), "production");
  CAF_CHECK_EQUAL(insert(*first, "common"), "state_lost not_sent");
}

CAF_TEST(the commands of one project are one client) {
  start();
  dir.write("elsewhere/README", "");
  CAF_REQUIRE_EQUAL(run_joined({"call", "far", "use", "name=scratch"}).out, "scratch\n");
  CAF_CHECK_EQUAL(run_joined({"call", "far", "insert"}).out, "scratch\n");
  CHECK_CONTAINS(run_joined({"--project", dir.path() / "elsewhere", "call", "far", "insert"}).err,
                 "holds the state of another client");
  CAF_CHECK_EQUAL(insert(*first, "far"), "denied not_sent");
  CAF_REQUIRE_EQUAL(run_joined({"reconnect", "far"}).status, 0);
  CAF_CHECK_EQUAL(run_joined({"call", "far", "insert"}).out, "production\n");
}

CAF_TEST(commands that stay away lose the server and are told) {
  setup.settings.linger = milliseconds{100};
  start();
  CAF_REQUIRE_EQUAL(run_joined({"call", "far", "use", "name=scratch"}).out, "scratch\n");
  CAF_REQUIRE(becomes_free(*first, "far"));
  CHECK_JSON(run_joined({"call", "far", "insert", "--json"}).out, "'code':'state_lost'");
}

CAF_TEST(a server that a joined host runs itself keeps that hosts state) {
  start();
  auto entry = setup.servers.at(1);
  entry.name = entry.args.at(2) = "own";
  first->connect(entry).get().value();
  CAF_REQUIRE_EQUAL(use_scratch(*first, "own"), "scratch");
  CAF_CHECK_EQUAL(insert(*first, "own"), "scratch");
  first->reconnect("own").get().value();
  CAF_CHECK_EQUAL(insert(*first, "own"), "production");
}

CAF_TEST_FIXTURE_SCOPE_END()
