// What an engine is given: accounts, variables, instructions and the chat's own tools.

#include <atomic>

#include <nlohmann/json.hpp>

#include "tests/chat/support/puppet.hpp"
#include "tests/gateway/support/wire_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct setup_fixture : puppet_show {
  engine_setup setup_of(const chat& talk) {
    const auto turn = talk.send({"go"}).get().value();
    const auto call = engine->expect("prompt go");
    call.finish();
    talk.wait(turn).get().value();
    return call.setup;
  }

  static local_server tally() {
    local_server server{{.name = "tally"}};
    return server.for_each_client([](local_server& own) {
      own.add_tool({.name = "next"}, [count = std::make_shared<std::atomic<int>>()](auto&&) {
        return std::to_string(++*count);
      });
    });
  }

  static std::string use(const chat_server& server, const std::string& tool) {
    const auto reply = server.through.call(tool_id{server.name, tool}, json::object()).get();
    return reply ? reply->text() : std::string{to_string(reply.error().code)};
  }

  turn_result run_as(const std::string& name, const std::string& script) {
    return say(start_as(name, script), "go");
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(setups, setup_fixture)

CAF_TEST(an account has a folder and variables of its own) {
  setup.settings.engines["puppet"] = {.env = {{"A", "engine"}, {"B", "engine"}}, .model = "usual"};
  setup.settings.accounts["work"] = {"puppet", {{"B", "!echo from-$PWD"}}};
  restart();
  const auto given = setup_of(chats->start({.account = "work"}).get().value());
  CAF_CHECK_EQUAL(given.environment.at("A"), "engine");
  CAF_CHECK_EQUAL(given.environment.at("B"), "from-" + given.account_dir);
  CAF_CHECK_EQUAL(given.model, "usual");
  CAF_CHECK(std::filesystem::status(given.account_dir).permissions() ==
            std::filesystem::perms::owner_all);
  CAF_CHECK_EQUAL(setup_of(start()).environment.at("B"), "engine");
  CAF_CHECK_EQUAL(chats->login({.engine = "claude"}).get()->env.at("CLAUDE_CONFIG_DIR"),
                  (home.path() / "accounts/claude/default").string());
  CAF_CHECK_EQUAL(chats->models({.engine = "puppet"}).get()->at(0).id, "glove");
}

CAF_TEST(wrong options and variables are named) {
  setup.settings.accounts["work"] = {"puppet", {{"KEY", "!exit 3"}}};
  restart();
  CHECK_CONTAINS(refusal_of(chats->start({.engine = "nope"})),
                 "claude, codex, copilot, gemini, opencode, puppet, qwen");
  CHECK_CONTAINS(refusal_of(chats->start({.account = "../up"})), "an account's name is");
  CHECK_CONTAINS(refusal_of(chats->start({"claude", {}, "work"})), "is for the engine puppet");
  CHECK_CONTAINS(refusal_of(chats->start({.account = "wrok"})), "there is no account");
  CHECK_CONTAINS(refusal_of(chats->start({.node = "far"})), "not in a cluster");
  CHECK_CONTAINS(refusal_of(chats->login({.engine = "puppet"})), "has no login");
  CHECK_CONTAINS(say(start({.account = "work"}), "go").errors.at(0), "exited with status 3");
}

CAF_TEST(a missing engine gives the command that installs it) {
  setup.environment->at("PATH") = home.path();
  restart();
  CHECK_CONTAINS(say(start({.engine = "claude"}), "go").errors.at(0),
                 "npm install -g @anthropic-ai/claude-code");
  CHECK_CONTAINS(refusal_of(chats->models({.engine = "opencode"})), "npm install -g opencode-ai");
}

CAF_TEST(an engine that exits or stays mute or writes rubbish ends the turn) {
  CHECK_CONTAINS(run_as("opencode", "echo broken >&2; exit 7").errors.at(0),
                 "OpenCode exited with status 7\nIt wrote:\nbroken");
  CHECK_CONTAINS(run_as("claude", "echo '{cut'; exec cat >/dev/null").errors.at(0), "is not JSON");
  setup.settings.engines["claude"].startup_timeout = milliseconds{1};
  CHECK_CONTAINS(run_as("claude", "while read -r line; do :; done").errors.at(0),
                 "did not start within 1 ms");
}

CAF_TEST(instructions come from the project and never from outside it) {
  std::filesystem::create_symlink(home.write("secret", "key"), project.path() / "AGENTS.md");
  CAF_CHECK_EQUAL(setup_of(start()).instructions, "");
  project.write("CLAUDE.md", "Be brief.");
  CAF_CHECK_EQUAL(setup_of(start()).instructions, "Be brief.");
}

CAF_TEST(each chat has its own scope and instances and token) {
  setup.servers = {{.name = "far", .command = TROUPE_BIN_DIR "/faulty-server"},
                   {.name = "off", .command = "false", .enabled = false}};
  restart();
  host->connect("tally", tally()).get().value();
  const auto one = setup_of(start());
  const auto two = setup_of(start({.deny = {"mcp__far__pid"}}));
  CAF_REQUIRE_EQUAL(one.servers.size(), 2U);
  CAF_CHECK_EQUAL(one.servers[0].through.name(), "chat-" + one.chat_id);
  CAF_CHECK_EQUAL(use(one.servers[0], "pid"),
                  host->main_scope().call("mcp__far__pid", {}).get()->text());
  CAF_CHECK_EQUAL(use(two.servers[0], "pid"), "denied");
  CAF_CHECK_EQUAL(use(one.servers[1], "next"), "1");
  CAF_CHECK_EQUAL(use(one.servers[1], "next"), "2");
  CAF_CHECK_EQUAL(use(two.servers[1], "next"), "1");

  const auto over_http = [&](const chat_server& server, const std::string& token) {
    return mcp_client{std::stoi(server.url.substr(server.url.rfind(':') + 1)), true, "/mcp/tally",
                      "Authorization: Bearer " + token + "\r\n"}
        .call("next");
  };
  CAF_CHECK_EQUAL(at(over_http(one.servers[1], one.token).body, "result/content/0/text"), "3");
  CAF_CHECK_EQUAL(over_http(one.servers[1], two.token).status, 401);
  // The host's own instance is out of reach.
  CAF_CHECK_EQUAL(over_http(one.servers[0], one.token).status, 404);
}

CAF_TEST(the limits of the main scope hold for the instances too) {
  host->connect("tally", tally()).get().value();
  host->connect("vault", tally()).get().value();
  host->open_scope("main", {.deny = {"mcp__vault__*"}});
  const auto talk = start();
  const auto servers = setup_of(talk).servers;
  CAF_CHECK_EQUAL(use(servers.at(0), "next") + ' ' + use(servers.at(1), "next"), "1 denied");
  host->open_scope("main", {.approve = [](const auto&, const auto& answer) { answer(false); }});
  CAF_CHECK_EQUAL(use(setup_of(talk).servers.at(0), "next"), "denied");
}

CAF_TEST(new settings or a failed login give a new session and secrets stay out) {
  const auto talk = start();
  setup_of(talk);
  setup.settings.engines["puppet"].env = {{"API_KEY", "!echo sesame-sesame"}};
  host->apply(setup).get().value();
  talk.send({"more"});
  engine->expect("end");
  const auto turn = engine->expect("prompt more");
  const auto echo = "wrong key " + turn.setup.environment.at("API_KEY");
  turn.output->emit({.body = assistant_message{.content = {text_block{echo}}, .error = "auth"}});
  turn.output->emit(
      {.body = turn_result{true, "error_during_execution", echo, {echo}, errc::needs_auth}});
  for (const auto& message : listener{talk}.turn(2))
    CAF_CHECK(to_json(message).text().find("sesame") == std::string::npos);
  talk.send({"again"});
  engine->expect("end");
}

CAF_TEST(a server that is added is there at the next prompt and instances keep their state) {
  host->connect("tally", tally()).get().value();
  const auto talk = start();
  CAF_CHECK_EQUAL(use(setup_of(talk).servers.at(0), "next"), "1");
  host->connect("later", tally()).get().value();
  talk.send({"more"});
  engine->expect("end");
  const auto servers = engine->expect("prompt more").setup.servers;
  CAF_CHECK_EQUAL(use(servers.at(0), "next") + use(servers.at(1), "next"), "12");
}

CAF_TEST(each launch of OpenCode gets a password of its own) {
  const auto password = [this] {
    run_as("opencode", "printf %s \"$OPENCODE_SERVER_PASSWORD\" >password; exit 1");
    return project.read("password");
  };
  setup.environment.value()["OPENCODE_SERVER_PASSWORD"] = "the user's own, which is long too";
  const auto first = password();
  CAF_CHECK_GREATER_OR_EQUAL(first.size(), 22U);
  CAF_CHECK_NOT_EQUAL(password(), first);
}

CAF_TEST_FIXTURE_SCOPE_END()
