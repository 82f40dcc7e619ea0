#include <cstdlib>

#include "tests/compatibility/release_1_0/common.hpp"
#include "tests/oauth/mock/issuer.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct fire_and_forget {
  struct promise_type {
    fire_and_forget get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

fire_and_forget await_text(pending<tool_result> call, std::promise<std::string>& text) {
  const auto outcome = co_await call;
  text.set_value(outcome->text());
}

static_assert(!std::is_invocable_v<responder<bool>, const char*>, "a reason must not approve");

}  // namespace

CAF_TEST(results and JSON text are plain values) {
  const result<json_text> parsed = json_text::parse(R"({"b":1.0,"a":2})");
  CAF_CHECK(parsed && parsed.has_value() && !parsed->empty());
  CAF_CHECK_EQUAL((*parsed).text(), R"({"b":1.0,"a":2})");
  CAF_CHECK(json_text::from(json{{"a", 2}}).value() == json::parse(R"({"a":2})"));
  auto from = parsed.value();
  const auto to = std::move(from);
  CAF_CHECK(to == *parsed && from.empty());  // NOLINT(bugprone-use-after-move)

  const auto broken = json_text::parse("{");
  CAF_CHECK(broken.value_or(to) == to && result<void>{}.has_value());
  errc thrown{};
  try {
    broken.value();
  } catch (const bad_result& failure) {
    thrown = failure.error().code;
  }
  CAF_CHECK(thrown == errc::usage && broken.error().code == errc::usage);
  CAF_CHECK(std::stoi(std::string{version()}) >= 1);
}

CAF_TEST(codes and statuses keep their names) {
  const auto names_up_to = []<class Enum>(Enum last) {
    std::string all;
    for (int each = 0; each <= static_cast<int>(last); ++each)
      all.append(to_string(static_cast<Enum>(each))).append(" ");
    return all;
  };
  CAF_CHECK_EQUAL(names_up_to(errc::unknown_chat),
                  "server_error limit cancelled usage config unknown_server unknown_tool "
                  "server_removed server_disabled untrusted needs_auth denied unreachable "
                  "suspended timeout connection_lost unknown_chat ");
  CAF_CHECK_EQUAL(names_up_to(server_status::removed),
                  "disabled untrusted idle connecting connected reconnecting needs-auth failed "
                  "suspended removed ");
  CAF_CHECK_EQUAL(names_up_to(delivery::may_have_run), "not_sent may_have_run ");
  CAF_CHECK_EQUAL(names_up_to(transport_kind::in_process), "stdio http sse in-process ");
}

CAF_TEST(a host loads and trusts and reloads a configuration) {
  const temp_dir home;
  const auto* const entry =
      R"({"mcpServers": {"ours": {"command": ")" TROUPE_BIN_DIR R"(/faulty-server"}}})";
  home.write("project/.mcp.json", entry);
  setenv("TROUPE_HOME", home.path().c_str(), 1);
  CAF_CHECK(load_config(home.path() / "project")->servers.at(0).from_project);
  const auto setup = load_config({.project_dir = home.path() / "project",
                                  .environment = config_in(home).environment})
                         .value();
  host first{setup, {.autostart = false, .watch_config = false}};
  host running{std::move(first)};
  const auto statuses = [&] {
    std::string all;
    for (const auto& each : running.servers().get().value()) all += to_string(each.status);
    return all;
  };
  CAF_CHECK_EQUAL(statuses(), "untrusted");
  running.start().get().value();
  running.trust(setup.servers).get().value();
  CAF_CHECK_EQUAL(running.wait_ready().get()->connected.at(0), "ours");
  running.set_project_config(false).get().value();
  CAF_CHECK_EQUAL(statuses(), "");
  home.write("mcp.json", R"({"mcpServers": {"playwright": {"command": "x", "enabled": false}}})");
  running.reload().get().value();
  CAF_CHECK_EQUAL(statuses(), "disabled");
  running.set_filters({"browser"}).get().value();
  CAF_CHECK_EQUAL(statuses(), "");

  running = host{config_in(home)};
  running.apply(config_in(home, {child_server("new")})).get().value();
  CAF_CHECK(running.wait_started().get()->failed.empty());
  CAF_CHECK_EQUAL(running.wait_ready({.server = "new"}).get()->connected.size(), 1U);
  running.shutdown().get().value();
  CAF_CHECK(running.servers().get().error().code == errc::cancelled);
}

CAF_TEST(a host manages one server) {
  const temp_dir home;
  counter connected;
  host running{config_in(home)};
  subscription listening = running.on_status([&](const server_info& info) {
    if (info.status == server_status::connected) connected.add();
  });
  auto entry = child_server("a");
  entry.args = {"--stderr", "starting", "--instructions", "Be kind"};
  CAF_CHECK(running.connect(entry).get()->status == server_status::connected);
  CAF_CHECK(connected.reaches(1));
  listening.reset();
  CAF_CHECK(running.describe("a").get()->config == entry);
  CAF_CHECK_EQUAL(running.resolve("a", {.oauth = false}).get()->command, entry.command);
  CAF_CHECK_EQUAL(running.main_scope().instructions().at(0).text, "Be kind");
  running.reconnect("a", {.fresh = true}).get().value();
  CHECK_CONTAINS(running.logs("a").get().value(), "starting");
  running.disconnect("a").get().value();
  CAF_CHECK(running.main_scope().tools().empty());
  running.remove("a").get().value();
  CAF_CHECK(running.reconnect("a").get().error().code == errc::server_removed);
  CAF_CHECK(running.connect("a").get()->tool_count > 0);
  running.remove("a", {.tombstone = false}).get().value();
  CAF_CHECK(running.describe("a").get().error().code == errc::unknown_server);
}

CAF_TEST(a call is waited for or continued or awaited or cancelled) {
  const temp_dir home;
  std::promise<std::string> continued;
  std::promise<std::string> awaited;
  const host running{config_in(home, {child_server("a")})};
  const auto agent = running.main_scope();
  const json arguments{{"text", "hi"}};
  agent.call("mcp__a__echo", arguments).then([&](const result<tool_result>& outcome) {
    continued.set_value(outcome->text());
  });
  await_text(agent.call("mcp__a__echo", json_text::from(arguments)), awaited);
  CAF_CHECK_EQUAL(continued.get_future().get() + awaited.get_future().get(), "hihi");
  CAF_CHECK(agent.call(tool_id{"a", "fail"}, json_text{}).get()->is_error());
  const auto late = agent.call("mcp__a__hang", {}, {.timeout = milliseconds{1}}).get();
  CAF_CHECK(late.error().code == errc::timeout);
  const auto hanging = agent.call("mcp__a__hang", {});
  CAF_CHECK(!hanging.wait_for(milliseconds{0}) && !hanging.ready());
  hanging.cancel();
  CAF_CHECK(hanging.get().error().code == errc::cancelled);
}

CAF_TEST(scopes limit and select and ask) {
  const temp_dir home;
  auto later = child_server("later");
  later.deferred = true;
  counter asked;
  counter withdrawn;
  std::optional<responder<bool>> unanswered;
  const host running{config_in(home, {child_server("a"), later})};
  running.wait_ready().get().value();
  const auto parent = running.open_scope("parent", {.allow = {"mcp__*__echo"}, .deny = {"a__*"}});
  CAF_CHECK(parent.name() == "parent" && parent.tools().empty());
  parent.select({parent.search("echo").at(0).name}).get().value();
  CAF_CHECK_EQUAL(echo_through(parent, parent.tools().at(0).server), "hi");

  const auto child = parent.open_child(
      "child", {.approve = [&](const approval_request& wish, const responder<bool>& answer) {
        if (wish.arguments.empty()) return answer(false);
        answer.on_withdrawn([&] { withdrawn.add(); });
        unanswered = answer;
        asked.add();
      }});
  CAF_CHECK(child.call("mcp__later__echo", {}).get().error().code == errc::denied);
  child.call("mcp__later__echo", {{"text", "hi"}});
  CAF_REQUIRE(asked.reaches(1));
  parent.close();
  CAF_CHECK(!parent.is_open() && child.is_open());
  parent.close_tree();
  CAF_CHECK(withdrawn.reaches(1) && unanswered->withdrawn());
}

CAF_TEST(a host logs in and out) {
  const temp_dir home;
  const mock_issuer issuer;
  std::promise<std::string> link;
  host running{config_in(
      home, {{.name = "far", .transport = transport_kind::http, .url = issuer.mcp_url()}})};
  const auto whoami = [&] { return running.main_scope().call(tool_id{"far", "whoami"}, {}).get(); };
  CAF_CHECK(whoami().error().code == errc::needs_auth);
  const auto login =
      running.login("far", {.on_link = [&](const std::string& shown) { link.set_value(shown); }});
  running.paste_redirect(issuer.approve(link.get_future().get())).get().value();
  login.get().value();
  CHECK_CONTAINS(whoami()->text(), "Bearer ");
  running.logout("far").get().value();
  CAF_CHECK(whoami().error().code == errc::needs_auth);
}
