// Chats on nodes, watched from other members.

#include <csignal>

#include "protocol/json/view.hpp"
#include "tests/chat/support/puppet.hpp"
#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(placed_chats, test_cluster)

CAF_TEST(a chat runs on its node with the tools of the cluster and any member can watch it) {
  add("near", {});
  const auto engine = std::make_shared<puppet>();
  auto& node = open_node("a");
  const chats on_node{node, {{{"puppet", engine}}}};
  open_node("b");
  const chats on_hub{open_coordinator()};
  const chats on_guest{open_client()};
  on_hub.list().get().value();

  const auto talk = on_guest.start({.engine = "puppet", .node = "a"}).get().value();
  // Larger than any one message between members, and with the next prompt right behind it.
  talk.send({"one", {{"image/png", std::string(1 << 20, 'x')}}});
  talk.send({"echo two"});
  const auto turn = engine->expect("prompt one");
  CAF_CHECK_EQUAL(turn.setup.environment.at("WHERE"), "a");
  CAF_CHECK_EQUAL(text_of(turn.setup.servers.at(0).through.call(
                      "mcp__near__env", protocol::unchecked_json(q("{'name':'WHERE'}")))),
                  "hub");

  const auto same = on_hub.open(talk.id().substr(0, 8)).get().value();
  listener heard{same};
  turn.write(tool_use_block{"t1", "Bash", protocol::unchecked_json("{}")});
  turn.output->emit({.body = chat_request{"r1", "Bash", "t1"}});
  same.answer(heard.next_request().id, {.allow = true}).get().value();
  engine->expect("allow r1").finish();
  CAF_CHECK(heard.turn(1) == listener{talk}.turn(1));
  CAF_CHECK_EQUAL(same.wait(2).get()->text, "two");

  const auto copy = same.fork().get().value();
  CAF_CHECK_EQUAL(say(copy, "echo three").text, "three");
  const auto listed = on_guest.list().get().value();
  CAF_CHECK(listed.size() == 2 && listed[0].id == copy.id() && listed[0].options.node == "a");
  CAF_CHECK_EQUAL(on_guest.models({.engine = "puppet", .node = "a"}).get()->size(), 1U);
  CHECK_CONTAINS(refusal_of(on_guest.start({.node = "b"})), "chats");
  CHECK_CONTAINS(refusal_of(on_guest.start({.node = "c"})), "usage");
  CHECK_CONTAINS(refusal_of(on_guest.open("nope")), "on any member that is in reach");
}

CAF_TEST(a turn on a node that is killed fails at once and is not run again) {
  // An engine that notes its start and never answers.
  const auto mute =
      dir.write("mute", "#!/bin/sh\necho started >>launches\nwhile read -r line; do :; done");
  std::filesystem::permissions(mute, std::filesystem::perms::owner_all);
  dir.write("home-a/mcp.json", q("{'engines':{'claude':{'command':'" + mute.string() + "'}}}"));
  add("far", {"a"});
  run_node("a");
  auto& hub = open_coordinator();
  const chats all{hub};
  const auto talk = all.start({.node = "a"}).get().value();
  listener heard{talk};
  const auto ended = talk.wait(talk.send({"go"}).get().value());
  CAF_REQUIRE(wait_for_text(dir.path() / "launches", "started"));
  hub.wait_ready().get().value();

  running("a").signal(SIGKILL);
  CHECK_CONTAINS(refusal_of(ended), "connection_lost: lost the connection to node \"a\"");
  CAF_CHECK(heard.end().code == errc::connection_lost);
  CAF_REQUIRE(comes_to(hub, "far", server_status::reconnecting));
  CHECK_CONTAINS(refusal_of(talk.send({"more"})), "unreachable");

  run_node("a");
  CAF_REQUIRE(comes_to(hub, "far", server_status::connected));
  CAF_CHECK_EQUAL(talk.wait(1).get()->errors.at(0), "Troupe ended during this turn");
  CAF_CHECK_EQUAL(dir.read("launches"), "started\n");
}

CAF_TEST_FIXTURE_SCOPE_END()
