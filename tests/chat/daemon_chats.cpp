// The real Claude Code in a real daemon, over its socket for HTTP.

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "protocol/json/writer.hpp"
#include "tests/chat/support/engine_checks.hpp"
#include "tests/gateway/support/wire_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct chat_daemon {
  chat_daemon() {
    // A prompt over HTTP brings no environment.
    protocol::object_writer variables;
    for (const auto& [name, value] : machine.environment()) variables.string(name, value);
    machine.home.write("troupe/mcp.json", q("{'mcpServers':{'far':{'command':'" TROUPE_BIN_DIR
                                            "/faulty-server'}},'engines':{'claude':{'env':") +
                                              variables.str() + "}}}");
    start();
  }

  void start() {
    auto starter = machine.in_project({"troupe", "daemon", "start", "--foreground"});
    starter.env["DATABASE"] = "the starter's";
    daemon.emplace(starter);
    // Without the daemon, which has not taken its turn yet, this would exit with 1.
    while (run(machine.in_project({"troupe", "daemon", "status"})).status != 0)
      CAF_REQUIRE(!wait_gone(daemon->pid(), milliseconds{10}));
  }

  int dial() const {
    sockaddr_un address{AF_UNIX, {}};
    (machine.home.path() / "troupe/chats.sock")
        .string()
        .copy(address.sun_path, sizeof address.sun_path - 1);
    const int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CAF_REQUIRE_EQUAL(connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    return line;
  }

  std::string ask(const std::string& method, const std::string& path,
                  const std::string& body = {}) const {
    auto wire = wire_client::adopt(dial());
    wire.request(method, path, {}, body);
    return wire.read_reply().body;
  }

  std::string start_in(const temp_dir& project) const {
    return "/chats/" + at(ask("POST", "/chats?project=" + project.path().string() + '/'), "id");
  }

  void send(const std::string& path, const std::string& script) const {
    ask("POST", path + "/turns", "{\"text\":" + protocol::json_string(scripted(q(script))) + '}');
  }

  /// Each with its id, up to the first that has `text`.
  std::vector<std::string> events_until(const std::string& path, const std::string& text) const {
    auto wire = wire_client::adopt(dial());
    wire.request("GET", path + "/events");
    wire.read_head();
    std::vector<std::string> events;
    while (events.emplace_back(wire.next_event().value()).find(text) == std::string::npos) {
    }
    return events;
  }

  /// Allows the chat's first request.
  void allow(const std::string& path) const {
    const auto asked = events_until(path, "can_use_tool").back();
    ask("POST", path + "/requests/" + at(asked.substr(0, asked.find('\n')), "request_id"),
        q("{'allow':true}"));
  }

  offline_engines machine;
  std::optional<process> daemon;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(daemon_chats, chat_daemon)

CAF_TEST(after SIGKILL of Troupe every event is in the transcript and no engine is left) {
  const auto path = start_in(machine.project);
  send(path, "[[{'text':'First'},{'text':'Cut off','hold':'never'}]]");
  send(path, "[[{'text':'Queued'}]]");
  const auto heard = events_until(path, R"("text":"off")");
  const auto left = descendants(daemon->pid());
  CAF_REQUIRE_EQUAL(processes_named("claude", daemon->pid()).size(), 1U);
  daemon->signal(SIGKILL);
  for (const auto pid : left) CAF_CHECK(wait_gone(pid));

  start();
  CAF_CHECK_EQUAL(at(ask("GET", path), "state"), "idle");
  auto kept = events_until(path, "Troupe ended during this turn");
  CHECK_CONTAINS(kept.at(kept.size() - 2), "Cut off");
  kept.resize(heard.size());
  CAF_CHECK_EQUAL(kept, heard);
  CHECK_CONTAINS(ask("GET", path + "/turns/2"), "Troupe ended before this turn began");
  send(path, "[[{'text':'Back'}]]");
  CAF_CHECK_EQUAL(at(ask("GET", path + "/turns/3"), "result"), "Back");
}

CAF_TEST(each chat has the servers of its own project) {
  const temp_dir other;
  for (const auto* project : {&std::as_const(machine.project), &other}) {
    const auto path = start_in(*project);
    send(path, "[[{'tool':'mcp__far__cwd'}],[{'say':'results'}]]");
    allow(path);
    CAF_CHECK_EQUAL(at(ask("GET", path + "/turns/1"), "result"),
                    "results: " + project->path().string());
  }
  CHECK_CONTAINS(ask("POST", "/chats"), "is not the absolute path of a folder");
  CAF_CHECK(std::filesystem::status(machine.home.path() / "troupe/chats.sock").permissions() ==
            (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
}

CAF_TEST(a chat gets no variables from another project and hears of new trust) {
  const temp_dir other;
  other.write(".mcp.json",
              q("{'mcpServers':{'near':{'command':'" TROUPE_BIN_DIR "/faulty-server'}}}"));
  const auto path = start_in(other);
  send(path, "[]");
  CAF_CHECK_EQUAL(at(ask("GET", path + "/turns/1"), "result"), "Done.");
  CAF_CHECK_EQUAL(
      run(machine.in_project({"troupe", "--project", other.path(), "trust", "--yes"})).status, 0);
  send(path, "[[{'tool':'mcp__near__env','input':{'name':'DATABASE'}}],[{'say':'results'}]]");
  allow(path);
  const auto said = at(ask("GET", path + "/turns/2"), "result");
  CAF_CHECK(said.starts_with("results:") && said.find("starter") == std::string::npos);
  CHECK_CONTAINS(
      ask("POST", path + "/turns?project=" + machine.project.path().string(), q("{'text':'a'}")),
      "unknown_chat");
  CHECK_CONTAINS(ask("GET", "/chats?project=" + other.path().string() + '/'), path.substr(7));
}

CAF_TEST(stopping the daemon lets a running turn end) {
  const auto path = start_in(machine.project);
  send(path, "[[{'text':'Nearly there','hold':'end'}]]");
  events_until(path, R"("text":"there")");
  daemon->signal(SIGTERM);
  CAF_REQUIRE(wait_for_text(machine.home.path() / "troupe/daemon.log", "draining"));
  CAF_CHECK_EQUAL(at(ask("GET", path), "state"), "running");
  machine.release("end");
  CAF_CHECK_EQUAL(daemon->wait().status, 0);
  start();
  CAF_CHECK_EQUAL(at(ask("GET", path + "/turns/1"), "subtype"), "success");
}

CAF_TEST_FIXTURE_SCOPE_END()
