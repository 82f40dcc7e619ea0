// The real OpenCode, offline.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "tests/chat/support/engine_checks.hpp"
#include "tests/gateway/support/wire_client.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The port on which one of this test's processes listens.
int port_of(pid_t pid) {
  std::ifstream table{"/proc/net/tcp"};
  std::set<std::string> own;
  std::error_code gone;
  for (const auto& fd : std::filesystem::directory_iterator{"/proc/" + std::to_string(pid) + "/fd"})
    own.insert(std::filesystem::read_symlink(fd, gone));
  for (std::string line; std::getline(table, line);) {
    std::istringstream words{line};
    const std::vector<std::string> column{std::istream_iterator<std::string>{words}, {}};
    if (column.at(3) == "0A" && own.contains("socket:[" + column.at(9) + ']'))
      return std::stoi(column[1].substr(column[1].find(':') + 1), nullptr, 16);
  }
  throw std::runtime_error{"the engine does not listen"};
}

/// Breaks this process's connections to that port, and says how many there were.
int cut_connections_to(int port) {
  constexpr int most_descriptors = 1024;
  int count = 0;
  for (int fd = 0; fd < most_descriptors; ++fd) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
        peer.sin_family == AF_INET && ntohs(peer.sin_port) == port)
      count += shutdown(fd, SHUT_RDWR) == 0 ? 1 : 0;
  }
  return count;
}

void check_a_lost_event_stream(engine_checks& opencode, int port) {
  const auto& talk = *opencode.first;
  listener heard{talk, talk.info().get()->last_sequence};
  const auto number =
      talk.send({scripted(q("[[{'text':'Before the gap','hold':'gap'},{'text':'In the gap'}]]"))});
  heard.next(R"("text":"gap")");
  CAF_CHECK(cut_connections_to(port) > 0);
  opencode.machine.release("gap");
  CHECK_CONTAINS(gist(heard.turn(number.get().value())),
                 "text \"Before the gap\"\ntext \"In the gap\"\nresult success");
}

}  // namespace

CAF_TEST(OpenCode converses and forks and survives a lost stream and a crash) {
  engine_checks opencode{"opencode"};
  opencode.check_a_conversation();
  const auto port = port_of(opencode.engine_processes().at(0));
  wire_client without_password{port};
  without_password.request("GET", "/session");
  CAF_CHECK_EQUAL(without_password.read_head().status, 401);
  opencode.check_forks_at_once();
  check_a_lost_event_stream(opencode, port);
  CAF_CHECK_EQUAL(opencode.chats->models({"opencode"}).get()->at(0).id, "mock/m1");
  opencode.check_a_crash();
}

CAF_TEST(OpenCode keeps nothing of a removed chat) {
  engine_checks{"opencode"}.check_removal();
}

CAF_TEST(OpenCode copies the files of a project only if the user asks for it) {
  const auto copies_with = [](const std::string& settings) {
    const engine_checks opencode{"opencode"};
    const auto& machine = opencode.machine;
    const std::string account = "troupe/accounts/opencode/default";
    machine.home.write(account + "/config/opencode/opencode.json", q(settings));
    machine.project.write("draft.txt", "Private");
    run({{"/usr/bin/git", "init", "-q", machine.project.path()}});
    CAF_CHECK_EQUAL(say(opencode.start(), scripted("[]")).text, "Done.");
    return std::filesystem::exists(machine.home.path() / account / "data/opencode/snapshot");
  };
  CAF_CHECK(!copies_with("{}"));
  CAF_CHECK(copies_with("{'snapshot':true}"));
}

CAF_TEST(OpenCode gives a token with allow only its MCP tools) {
  engine_checks{"opencode"}.check_a_limited_token();
}

CAF_TEST(the commands of OpenCode see the settings and variables of the user) {
  const engine_checks opencode{"opencode",
                               {{"XDG_CACHE_HOME", "/it's $mine"}, {"GITHUB_TOKEN", "made-up"}}};
  const auto& machine = opencode.machine;
  machine.home.write(".config/git/config", "[user]\nname = Ada\nemail = ada@example.org\n");
  machine.home.write(".config/git/ignore", "*.private\n");
  machine.project.write("notes.private", "");
  // The project could otherwise name another endpoint there.
  machine.project.write(".env", "FROM_DOTENV=read\n");
  machine.project.write("work.sh",
                        "git init -q; git add -A; git commit -qm First\n"
                        "echo $(git log --format=%an) $(git ls-files) \"$XDG_CACHE_HOME\" "
                        "${XDG_DATA_HOME-unset} ${OPENCODE_SERVER_PASSWORD-unset} $GITHUB_TOKEN "
                        "${FROM_DOTENV-unset}\n");
  std::filesystem::create_directories(machine.home.path() / "troupe/accounts/opencode/office");
  const auto turn = engine_checks::play(
      opencode.start({.account = "office"}),
      "[[{'tool':'Bash','input':{'command':'sh work.sh','description':'d'}}],[{'say':'results'}]]");
  CAF_CHECK_EQUAL(std::get<turn_result>(turn.back().body).text,
                  "results: Ada .env work.sh /it's $mine unset unset made-up unset");
}

CAF_TEST(the plugin of a project runs only once the folder is trusted) {
  engine_checks opencode{"opencode"};
  const auto talk = opencode.start();
  const auto sign = opencode.machine.project.path() / "ran";
  const auto pipe = opencode.machine.project.path() / "pipe";
  CAF_REQUIRE_EQUAL(mkfifo(pipe.c_str(), S_IRWXU), 0);
  opencode.machine.project.write(".opencode/plugin/x.js",
                                 "const fs = require('fs'); fs.writeFileSync('" + sign.string() +
                                     "', ''); fs.promises.writeFile('" + pipe.string() + "', '')");
  CAF_CHECK(say(talk, scripted("[]")).code == errc::untrusted);
  CAF_CHECK_EQUAL(opencode.chats->models({"opencode"}).get()->at(0).id, "mock/m1");
  CAF_CHECK(!std::filesystem::exists(sign));
  opencode.host->trust({server_config{}}).get().value();
  // Plugins are loaded in the background, so the turn waits for this one.
  engine_checks::play(talk, "[[{'tool':'Bash','input':{'command':'cat pipe','description':'d'}}]]");
  CAF_CHECK(std::filesystem::exists(sign));
}

CAF_TEST(OpenCode follows an undo and refuses the commands of its own terminal) {
  engine_checks opencode{"opencode"};
  opencode.check_undo();
  CHECK_CONTAINS(say(opencode.start(), "/compact").errors.at(0), "/compact cannot be used");
}

CAF_TEST(OpenCode follows a change of the mode or the model) {
  engine_checks opencode{"opencode"};
  opencode.check_modes_and_models();
  opencode.check_a_question_of_a_server();
}
