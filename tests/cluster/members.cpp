// A whole cluster inside this process, over real TLS.

#include <troupe/local_server.hpp>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct small_cluster : test_cluster {
  host& node_a = open_node("a");

  /// Has the server `far` on that node, and `near` on the coordinator.
  host& join(host_options options = {}) {
    add("far", {"a"}, {"--extras"}).share = far_share;
    add("near", {}, {"--extras", "--era", "modern"});
    hub = &open_coordinator();
    auto& guest = open_client(std::move(options));
    guest.wait_ready().get().value();
    return guest;
  }

  static bool sees(const scope& viewer, const std::string& tool) {
    return std::ranges::count(viewer.tools(), tool, &troupe::tool::name) > 0;
  }

  std::optional<share_mode> far_share;
  host* hub = nullptr;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(member_tests, small_cluster)

CAF_TEST(every member has the same servers and each runs with its own machines variables) {
  auto& placed = add("filled", {"a"});
  placed.syntax = value_syntax::troupe;
  placed.env = {{"EXPANDED", "${WHERE}"}, {"PRINTED", "!echo from $WHERE"}};
  auto& guest = join();
  node_a.wait_ready().get().value();
  for (const auto* member : {hub, &guest, &node_a}) {
    CAF_CHECK(member->main_scope().tools() == hub->main_scope().tools());
    CAF_CHECK_EQUAL(where_is(*member, "far") + where_is(*member, "near"), "ahub");
    CAF_CHECK_EQUAL(pid_of(*member, "far"), pid_of(*hub, "far"));
    CAF_CHECK_EQUAL(member->servers().get()->at(0).node, "a");
    CAF_CHECK_EQUAL(member->servers().get()->at(2).node, "");
  }
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "filled", "env", "{'name':'EXPANDED'}")), "a");
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "filled", "env", "{'name':'PRINTED'}")), "from a");
  CAF_CHECK_EQUAL(guest.resolve("filled").get()->environment.at("PRINTED"), "from guest");
  CHECK_CONTAINS(guest.logout("near").get().error().message, "on the coordinator's machine");
}

CAF_TEST(a changed configuration reaches the nodes and their commands run again) {
  auto& placed = add("filled", {"a"});
  placed.syntax = value_syntax::troupe;
  placed.env = {{"WHERE", "!cat word"}};
  dir.write("word", "old");
  auto& guest = join();
  CAF_CHECK_EQUAL(where_is(guest, "filled"), "old");
  const auto untouched = pid_of(guest, "far");
  dir.write("word", "new");
  hub->apply(setup).get().value();
  guest.disconnect("filled").get().value();
  CAF_CHECK_EQUAL(where_is(guest, "filled"), "new");
  CAF_CHECK_EQUAL(pid_of(guest, "far"), untouched);

  setup.settings.nodes["c"] = addresses.at("b");
  setup.settings.nodes.erase("b");
  setup.servers.at(1).node = {"c"};
  open_node("b");
  hub->apply(setup).get().value();
  CAF_REQUIRE(comes_to(guest, "far", server_status::connected, "c"));
  CAF_CHECK_EQUAL(where_is(guest, "far"), "b");
  CAF_CHECK(wait_gone(std::stoi(untouched)));
}

CAF_TEST(a joined host has scopes of its own and progress and lists and events) {
  auto& guest = join();
  const auto other = guest.open_scope("other");
  begin_call(guest, "far", "add_tool", "{'name':'new'}").get().value();
  CAF_CHECK(sees(guest.main_scope(), "mcp__far__new"));
  CAF_CHECK(!sees(other, "mcp__far__new") && !sees(hub->main_scope(), "mcp__far__new"));

  counter reports, heard;
  const auto listening = guest.on_notification([&](const notification& said) {
    if (said.server == "far" && said.method == "notifications/message") heard.add();
  });
  guest.main_scope()
      .call("mcp__far__progress", json_text::parse(R"({"steps":1})").value(),
            {.on_progress = [&](const progress&) { reports.add(); }})
      .get()
      .value();
  CAF_CHECK_EQUAL(reports.count(), 1);
  begin_call(guest, "far", "flood", "{'count':20000}").get().value();
  CAF_CHECK(heard.reaches(20'000));
  CAF_CHECK_EQUAL(guest.prompts().get()->size(), 2U);
  CHECK_CONTAINS(guest.read("far", "note://bytes").get()->text(), "AAEC");

  const auto stuck = hanging_write(*this, guest, "far", "stuck");
  stuck.cancel();
  CAF_CHECK_EQUAL(text_of(stuck), "cancelled may_have_run");
}

CAF_TEST(what a joined host does to a server it does for all) {
  auto& guest = join();
  const auto first = pid_of(guest, "far");
  guest.reconnect("far").get().value();
  CAF_CHECK_NOT_EQUAL(pid_of(*hub, "far"), first);
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "far", "crash")), "connection_lost may_have_run");
  CHECK_CONTAINS(guest.logs("far").get().value(), "crashing");
  guest.remove("far").get().value();
  CAF_CHECK(!sees(guest.main_scope(), "mcp__far__echo") &&
            !sees(hub->main_scope(), "mcp__far__echo"));
  CAF_CHECK_EQUAL(where_is(guest, "far"), "server_removed not_sent");
  guest.connect("far").get().value();
  CAF_CHECK_EQUAL(where_is(guest, "far"), "a");
  CAF_CHECK(guest.describe("fra").get().error().code == errc::unknown_server);
}

CAF_TEST(a question goes to the host whose call has caused it) {
  host_options answering;
  answering.on_elicit = [](const question& asked, const responder<json_text>& answer) {
    answer(json_text::parse(R"({"action":"accept","content":{"of":")" + asked.server + "\"}}")
               .value());
  };
  far_share = share_mode::global;
  auto& guest = join(answering);
  for (const std::string server : {"far", "near"})
    CHECK_JSON(text_of(begin_call(guest, server, "ask", "{'params':{'message':'?'}}")),
               "'of':'" + server + '\'');
  CHECK_CONTAINS(text_of(begin_call(*hub, "far", "ask", "{'params':{'message':'?'}}")),
                 "takes no such request");
}

CAF_TEST(an in process server of a joined host is its own and shadows the clusters) {
  auto& guest = join();
  local_server own{{.name = "own"}};
  own.add_tool({.name = "env"}, [](const request&) { return "inside"; });
  guest.connect("far", own).get().value();
  CAF_CHECK_EQUAL(where_is(guest, "far") + where_is(*hub, "far"), "insidea");
  CAF_CHECK_EQUAL(guest.servers().get()->size(), 2U);
  guest.remove("far", {.tombstone = false}).get().value();
  CAF_CHECK_EQUAL(where_is(guest, "far"), "a");
}

CAF_TEST(a node runs only the commands that it allows) {
  open_node("b", words{TROUPE_BIN_DIR "/faulty-server", "echo y*"});
  add("shell", {"b"});
  for (const std::string word : {"yes", "no"})
    setup.servers.push_back({.name = word,
                             .command = TROUPE_BIN_DIR "/faulty-server",
                             .env = {{"WHERE", "!echo " + word}},
                             .node = {"b"},
                             .syntax = value_syntax::troupe});
  auto& guest = join();
  CAF_CHECK_EQUAL(where_is(guest, "yes"), "yes");
  for (const auto* server : {"no", "shell"})
    CHECK_CONTAINS(begin_call(guest, server, "pid").get().error().message,
                   "not among the commands that this node allows");
}

CAF_TEST(a server without its node fails with the reason and starts when the node does) {
  add("late", {"b"});
  add("lost", {"c"});
  auto& guest = join();
  CAF_CHECK_EQUAL(guest.wait_ready().get()->failed, (words{"late", "lost"}));
  CHECK_CONTAINS(begin_call(guest, "late", "pid").get().error().message,
                 "cannot reach node \"b\" at " + addresses.at("b") + ": Connection refused");
  CAF_CHECK_EQUAL(where_is(guest, "lost"), "config not_sent");
  open_node("b");
  CAF_REQUIRE(comes_to(guest, "late", server_status::connected, "b"));
  CAF_CHECK_EQUAL(where_is(guest, "late"), "b");
  CAF_CHECK_EQUAL(where_is(node_a, "late"), "b");

  const host alone{setup};
  CHECK_CONTAINS(begin_call(alone, "late", "pid").get().error().message, "is to run on a node");
  CAF_CHECK(cluster{alone}.status().get().error().code == errc::usage);
}

CAF_TEST(a server that is given another place ends before it starts there) {
  add("moved", {"a"}, {"--stubborn"});
  open_node("b");
  join();
  CAF_CHECK_EQUAL(where_is(*hub, "moved"), "a");
  setup.servers.front().node = {"b"};
  hub->apply(setup).get().value();
  CAF_CHECK_EQUAL(where_is(*hub, "moved"), "b");
  setup.servers.front().node.clear();
  hub->apply(setup).get().value();
  CAF_CHECK_EQUAL(where_is(*hub, "moved"), "hub");
  CAF_CHECK_EQUAL(dir.read("overlaps"), "");

  const auto orphan = std::stoi(pid_of(*hub, "far"));
  setup.settings.nodes.erase("a");
  hub->apply(setup).get().value();
  CAF_CHECK(wait_gone(orphan));
}

CAF_TEST(a client never reaches the server of another coordinator by its name) {
  auto& guest = join();
  const auto before = pid_of(guest, "far");
  close("hub");
  setup.servers.front().args.emplace_back("--crlf");
  auto successor = start_coordinator(setup, {tls("hub")}).value();
  CAF_REQUIRE(comes_to(successor, "far", server_status::connected));
  CAF_CHECK_NOT_EQUAL(pid_of(successor, "far"), before);
  CAF_CHECK_EQUAL(pid_of(guest, "far"), "unreachable not_sent");
}

CAF_TEST(a question that the coordinator takes with it is refused) {
  // Otherwise the coordinator would own the server, which would restart when it leaves.
  add("asking", {"a"}, {"--extras", "--journal", dir.path() / "journal"}).share =
      share_mode::global;
  counter asked;
  std::optional<responder<json_text>> unanswered;
  const auto& coordinator =
      open_coordinator({.on_elicit = [&](const question&, const responder<json_text>& answer) {
        unanswered = answer;
        asked.add();
      }});
  begin_call(coordinator, "asking", "ask", "{'params':{'message':'?'}}");
  CAF_REQUIRE(asked.reaches(1));
  close("hub");
  CAF_CHECK(wait_for_text(dir.path() / "journal", "there is nobody to ask"));
}

CAF_TEST(a node serves one coordinator and cannot be joined) {
  join();
  open_node("b");
  add("mobile", {"b", "a"});
  const auto rival = start_coordinator(setup, {tls("guest")}).value();
  CAF_CHECK_EQUAL(where_is(rival, "mobile"), "unreachable not_sent");
  CHECK_CONTAINS(begin_call(rival, "far", "pid").get().error().message,
                 "it has a coordinator already");
  const auto astray = join_cluster({}, {tls("guest"), addresses.at("a")}).value();
  CHECK_CONTAINS(astray.wait_ready().get().error().message, "it is a node; join the coordinator");
}

CAF_TEST(a sandbox goes to the node with its entry) {
  dir.write("open/file", "");
  setup.servers.push_back({.name = "far",
                           .command = TROUPE_BIN_DIR "/faulty-server",
                           .node = {"a"},
                           .sandbox = sandbox_config{.write = {"open"}}});
  hub = &open_coordinator();
  CAF_REQUIRE(comes_to(*hub, "far", server_status::connected, "a"));
  for (const std::string file : {"open/written", "written"})
    text_of(begin_call(*hub, "far", "write", "{'file':'" + file + "','text':'x'}"));
  CAF_CHECK_EQUAL(dir.read("open/written") + dir.read("written"), "x\n");
}

CAF_TEST_FIXTURE_SCOPE_END()
