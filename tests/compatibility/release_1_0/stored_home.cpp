// `tests/data/release-1.0/store.db` is what `use_once` left with Troupe 1.0. Setting
// TROUPE_KEEP_STORE to a path keeps the one that this build writes.

#include <sqlite3.h>

#include <filesystem>

#include "tests/compatibility/release_1_0/common.hpp"
#include "tests/oauth/mock/issuer.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct stored_home {
  /// The store knows a project by its path, which must therefore be the same on every machine.
  static constexpr const char* project = "/usr";

  stored_home() {
    home.write("project/.troupe/mcp.json", R"({"mcpServers": {"ours": {
      "command": "faulty-server", "args": ["--stderr", "a line of log", "--instructions", "Be kind"],
      "env": {"A": "${B:-c}"}, "enabledTools": ["echo", "pid"], "share": "global", "lazy": true}}})");
    home.write("project/.mcp.json", R"({"mcpServers": {"shared": {"command": "faulty-server"}}})");
    auto environment = config_in(home).environment;
    environment->at("PATH") = TROUPE_BIN_DIR;
    setup =
        load_config({.project_dir = home.path() / "project", .environment = environment}).value();
    setup.project_dir = project;
    setup.servers.push_back(
        {.name = "far", .transport = transport_kind::http, .url = issuer.mcp_url()});
  }

  host open() const { return host{setup, {.autostart = false, .watch_config = false}}; }

  void use_once() const {
    auto running = open();
    running.trust({setup.servers.at(0), setup.servers.at(1)}).get().value();
    running.connect("ours").get().value();
    running
        .login("far", {[&](const std::string& link) { mock_issuer::visit(issuer.approve(link)); }})
        .get()
        .value();
    const chats all{running, with_asking_engine()};
    const auto talk =
        all.start(
               {.engine = "asking", .model = "small", .allow = {"mcp__ours__*"}, .deny = {"*pid"}})
            .get()
            .value();
    allowed_turn(talk, "a");
    allowed_turn(talk.fork().get().value(), "b");
  }

  /// Runs on the file as 1.0 wrote it, before any later release has seen it.
  void edit(const std::string& script) const {
    sqlite3* file = nullptr;
    sqlite3_open(store.c_str(), &file);
    const auto status = sqlite3_exec(file, script.c_str(), nullptr, nullptr, nullptr);
    sqlite3_close(file);
    CAF_REQUIRE_EQUAL(status, SQLITE_OK);
  }

  /// As if it had been written just now, beside this test's issuer.
  void take_released_store() const {
    std::filesystem::copy_file(TROUPE_SOURCE_DIR "/tests/data/release-1.0/store.db", store);
    std::filesystem::permissions(store, std::filesystem::perms{0600});
    edit("CREATE TEMP TABLE now AS SELECT unixepoch() * 1000 AS ms, '" + issuer.url() + R"(' AS new,
            record->>'issuer' AS old FROM credential WHERE slot = 'login?';
          UPDATE server_memory SET saved_at = ms FROM now;
          UPDATE credential SET url = replace(url, old, new), record = json_replace(
            replace(record, old, new), '$.obtainedAt', ms, '$.expiresAt', ms + 3600000,
            '$.accessToken', 'ACCESS', '$.refreshToken', 'REFRESH', '$.client.id', 'CLIENT')
            FROM now;)");
  }

  void check_servers(host& running) const {
    running.start().get().value();
    running.wait_ready({.server = "ours"}).get().value();
    const auto ours = running.describe("ours").get()->info;
    CAF_CHECK(ours.status == server_status::idle && ours.tools_cached && ours.tool_count == 2);
    CAF_CHECK_EQUAL(running.main_scope().instructions().at(0).text, "Be kind");
    CHECK_CONTAINS(running.logs("ours").get().value(), "a line of log");
    CAF_CHECK_EQUAL(echo_through(running.main_scope(), "shared"), "hi");
  }

  static void check_chats(const host& running) {
    const chats all{running, with_asking_engine()};
    const auto listed = all.list().get().value();
    CAF_REQUIRE_EQUAL(listed.size(), 2U);
    const auto& fork = listed[listed[0].forked_from.empty() ? 1 : 0];
    CAF_CHECK(fork.title == "a" && fork.project_dir == project && fork.turns == 2 &&
              fork.options.model == "small");
    CAF_CHECK_EQUAL(fork.options.allow.at(0) + fork.options.deny.at(0), "mcp__ours__**pid");

    const auto talk = all.open(fork.id).get().value();
    std::vector<chat_message> messages;
    counter heard;
    auto watching = talk.watch([&](const chat_event& event) {
      messages.push_back(event.message);
      heard.add();
    });
    CAF_REQUIRE(heard.reaches(static_cast<int>(fork.last_sequence)));
    watching.reset();
    CAF_REQUIRE_EQUAL(messages.size(), 10U);
    CAF_CHECK(std::get<user_message>(messages[5].body).content ==
              std::vector<content_block>{text_block{"b"}});
    CAF_CHECK((std::get<assistant_message>(messages[6].body).content ==
               std::vector<content_block>{thinking_block{"Hm"}, text_block{"Well"}}));
    CAF_CHECK_EQUAL(std::get<chat_request>(messages[7].body).tool_name, "Bash");
    const auto ended = talk.wait(2).get().value();
    CAF_CHECK(ended.text == "ab: yes" && ended.usage.output == 4 && ended.cost_usd == 0.5);
    CAF_CHECK_EQUAL(allowed_turn(talk, "c").text, "abc: yes");
    CAF_CHECK_EQUAL(allowed_turn(all.open(fork.forked_from).get().value(), "d").text, "ad: yes");
  }

  temp_dir home;
  std::filesystem::path store = home.path() / "store.db";
  mock_issuer issuer;
  config setup;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(stored_in_1_0, stored_home)

CAF_TEST(the released store keeps its trust and tools and logs and chats) {
  take_released_store();
  auto running = open();
  check_servers(running);
  check_chats(running);
}

CAF_TEST(the released store keeps its login) {
  take_released_store();
  auto running = open();
  CAF_CHECK_EQUAL(running.resolve("far").get()->headers.at("Authorization"), "Bearer ACCESS");
  // This issuer never gave that token, so Troupe turns to the refresh token.
  running.connect("far").get();
  CAF_CHECK_EQUAL(issuer.last("refresh_token").at("refresh_token"), "REFRESH");
  CAF_CHECK_EQUAL(issuer.last("refresh_token").at("client_id"), "CLIENT");
}

CAF_TEST(a store of this build holds the same) {
  use_once();
  if (const char* kept = std::getenv("TROUPE_KEEP_STORE")) std::filesystem::copy_file(store, kept);
  auto running = open();
  check_servers(running);
  check_chats(running);
}

CAF_TEST_FIXTURE_SCOPE_END()
