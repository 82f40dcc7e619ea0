#include <csignal>
#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/engines/offline_engines.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct chat_project : offline_engines {
  ~chat_project() { run(in_project({"troupe", "daemon", "stop"})); }

  command chat(word_list words, const std::string& input = "") const {
    words.insert(words.begin(), {"troupe", "chat"});
    auto what = in_project(words);
    what.env.insert({{"TERM", "xterm"},
                     {"NO_COLOR", "1"},
                     {"LSAN_OPTIONS", "print_suppressions=0:suppressions=" TROUPE_SOURCE_DIR
                                      "/tests/apps/support/leaks.supp"}});
    what.input = input;
    return what;
  }

  std::string latest(const std::string& key) const {
    return field(run(chat({"list", "--json"})).out, {"chats", "0", key});
  }

  bool has_file(const std::string& name) const {
    return std::filesystem::exists(project.path() / name);
  }

  /// The beginning of a script.
  std::string writing(const std::string& name) const {
    return R"([[{"tool":"Write","input":{"content":"new","file_path":")" +
           (project.path() / name).string() + R"("}}])";
  }

  static std::string touching(const std::string& name) {
    return R"([{"tool":"Bash","input":{"command":"touch )" + name + R"("}}])";
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(chatting, chat_project)

CAF_TEST(a conversation asks and streams and cancels and goes on) {
  terminal screen{chat({})};
  screen.await("Ctrl-D leaves.");
  screen.await("> ");
  screen.type("Pasted\n" +
              scripted('[' + touching("a") + R"(,[{"say":"results"},)" + touching("b").substr(1) +
                           ',' + touching("b") + ',' + touching("c") + ',' + touching("d") + ']',
                       "together.") +
              '\n');
  screen.await("command: touch a");
  screen.await("`always` allows this command, and `all` allows Bash with any input");
  screen.await("[no]: ");
  screen.type("no, use b\n");
  screen.await("results: The user denied this: use b");
  screen.await("[no]: ");
  screen.type("always\n");
  screen.await("Allowed, since you answered always for this command.");
  screen.await("command: touch c");
  screen.await("[no]: ");
  CAF_CHECK(!has_file("c"));
  screen.type("all\n");
  screen.await("Allowed, since you answered all for Bash.");
  screen.await("tokens in");
  CAF_CHECK(!has_file("a") && has_file("b") && has_file("c") && has_file("d"));

  screen.await("> ");
  screen.type(scripted(R"([[{"text":"half\u0021","hold":"forever"}]])") + '\n');
  screen.await("half!");
  screen.type("\x03");
  screen.await("Cancelled.");

  screen.await("> ");
  screen.type(scripted(R"([[{"tool":"AskUserQuestion","input":{"questions":[{"question":"Which?",)"
                       R"("header":"H","multiSelect":true,"options":[)"
                       R"({"label":"Red","description":"warm"},)"
                       R"({"label":"Blue","description":"cool"}]}]}}],[{"say":"results"}]])") +
              '\n');
  screen.await("2 Blue: cool");
  screen.await("own answer: ");
  screen.type("2, red\n");
  screen.await("results: ");
  CHECK_CONTAINS(screen.await("tokens in"), "Blue, Red");
  screen.await("> ");
  screen.type("\x04");
  screen.await("troupe chat --resume ");
  CAF_CHECK_EQUAL(screen.finish(), 0);
  CAF_CHECK_EQUAL(latest("turns"), "3");
}

CAF_TEST(an edit is shown as a diff and undone and a prompt can be typed during a turn) {
  terminal screen{chat({})};
  screen.await("> ");
  screen.type(scripted(writing("a") + R"(,[{"text":"half\u0021","hold":"typed"}]])") + '\n');
  screen.await("wants to use Write");
  screen.await("+new");
  screen.await("[no]: ");
  screen.type("yes\n");
  screen.await("half!");
  screen.type(scripted(R"([[{"say":"prompts"}]])", "Early."));
  screen.await("Early.");
  release("typed");
  screen.await("1 file changed.");
  screen.type("\n");
  screen.await("prompts: Go., Early.");
  screen.await("> ");
  screen.type("/rest\t0\n");
  screen.await("delete a");
  screen.await("Restore?");
  screen.type("y\n");
  screen.await("Restored the start of the chat.");
  CAF_CHECK(!has_file("a"));
  screen.await("> ");
  screen.type("/help\n");
  screen.await("/redo");
  screen.await("> ");
  screen.type("/exit\n");
  CAF_CHECK_EQUAL(screen.finish(), 0);
}

CAF_TEST(a script restores a chat from a subfolder and needs force for a conflict) {
  project.write(".git/HEAD", "");
  project.write("src/kept", "");
  project.write("CLAUDE.md", "MARK:top");
  run(chat({"--mode", "accept-edits", scripted(writing("a") + ']')}));
  const auto id = latest("id");
  const auto below = [&](const word_list& words) {
    auto what = chat(words);
    what.cwd /= "src";
    return run(what);
  };
  CHECK_CONTAINS(below({"diff", id}).out, "+++ b/a\n@@ -0,0 +1 @@\n+new");
  CHECK_CONTAINS(below({"-c", scripted(R"([[{"say":"prompts"}]])", "More.")}).out, "Go., More.");
  CHECK_CONTAINS(below({"restore", id, "0"}).err, "it takes --yes");
  project.write("a", "mine");
  const auto refused = below({"restore", id, "0", "--yes"});
  CAF_CHECK_EQUAL(refused.status, 3);
  CHECK_CONTAINS(refused.err, "a is a conflict");
  CAF_CHECK_EQUAL(below({"restore", id, "0", "--force"}).status, 0);
  CAF_CHECK(!has_file("a"));
  CHECK_CONTAINS(below({"checkpoints", id}).out, "* 0");
  CAF_CHECK_EQUAL(below({"restore", id, "r1", "--yes"}).status, 0);
  CAF_CHECK_EQUAL(project.read("a"), "mine");
  below({"rename", id, "Better", "name"});
  CHECK_CONTAINS(below({"list", "better"}).out, "Better name");
  CHECK_CONTAINS(below({scripted(R"([[{"say":"marks"}]])")}).out, "marks: MARK:top");
}

CAF_TEST(the settings and skills of a project apply once it is trusted) {
  project.write(".claude/skills/s/SKILL.md", "---\nname: s\ndescription: MARK:skill\n---\nDo it.");
  const auto marks = [&] { return run(chat({scripted(R"([[{"say":"marks"}]])")})).out; };
  CHECK_CONTAINS(marks(), "marks: \n");
  CAF_CHECK_EQUAL(run(in_project({"troupe", "trust", "--folder", "--yes"})).status, 0);
  CHECK_CONTAINS(marks(), "marks: MARK:skill");
}

CAF_TEST(a conversation that is left without a word is not kept) {
  terminal screen{chat({})};
  screen.await("> ");
  screen.type("\x04");
  CAF_CHECK_EQUAL(screen.finish(), 0);
  CAF_CHECK_EQUAL(latest("id"), "");
}

CAF_TEST(without a terminal a request is denied and the status tells how the turn ended) {
  project.write("picture", "%PDF-1.4\n");
  const auto denied = run(
      chat({"--file", "picture"}, scripted('[' + touching("a") + R"(,[{"say":"attachments"}]])")));
  CAF_CHECK_EQUAL(denied.status, 0);
  CHECK_CONTAINS(denied.err, "denied Bash, because nobody is at a terminal");
  CHECK_CONTAINS(denied.out, "attachments: application/pdf");
  CAF_CHECK(!has_file("a"));

  const auto id = latest("id");
  const auto failed = run(chat({"--json", "--resume", id, scripted(R"([[{"fail":400}]])")}));
  CAF_CHECK_EQUAL(failed.status, 1);
  const auto lines = lines_of(failed.out);
  CAF_CHECK_EQUAL(field(lines.at(0), {"type"}), "user");
  CAF_CHECK_EQUAL(field(lines.back(), {"is_error"}), "true");
  for (const auto& line : lines) CAF_CHECK_EQUAL(field(line, {"session_id"}), id);
  CHECK_CONTAINS(run(chat({"--resume", id, "--engine", "opencode", "Hi"})).err,
                 "keeps the --engine");
  CHECK_CONTAINS(
      run(chat({"--resume", id, "--model", "other", scripted(R"([[{"say":"model"}]])")})).out,
      "model: other");

  const auto copy = lines_of(run(chat({"fork", id})).out).at(0);
  CHECK_CONTAINS(run(chat({"attach", copy})).out, "> [document]\n> Go.");
  CAF_CHECK_EQUAL(run(chat({"remove", copy})).status, 0);
  CAF_CHECK_EQUAL(lines_of(run(chat({"list"})).out).size(), 2U);
}

CAF_TEST(a detached chat waits for an answer from any terminal and outlives it) {
  const auto started = run(
      chat({"--detach", scripted('[' + touching("a") + R"(,[{"text":"on\u0021","hold":"x"}]])")}));
  const auto id = lines_of(started.out).at(0);
  process watcher{chat({"attach", id})};
  watcher.wait_for_error("waits for an answer about Bash");
  // Under a shell, SIGHUP comes later than the end of input, or never.
  auto without_sighup = chat({"attach"});
  without_sighup.argv.insert(without_sighup.argv.begin(), {"/usr/bin/env", "--ignore-signal=HUP"});
  terminal closed{without_sighup};
  closed.await("[no]: ");
  closed.hang_up();
  closed.finish();

  process queued{chat({"--resume", id, "Next"}, "unread")};
  CHECK_CONTAINS(queued.wait_for_error("The prompt waits"), "`--file -` attaches it");
  queued.signal(SIGINT);
  CHECK_CONTAINS(queued.wait().err, "still waits behind another turn");
  CAF_CHECK_EQUAL(latest("state"), "waiting");

  terminal first{chat({"attach"})};
  terminal second{chat({"attach", id})};
  first.await("[no]: ");
  second.await("[no]: ");
  second.type("yes\n");
  first.await("answered elsewhere");
  first.await("on!");
  CAF_CHECK(has_file("a"));

  for (auto* screen : {&first, &second}) {
    kill(screen->pid(), SIGHUP);
    screen->finish();
  }
  CAF_CHECK_EQUAL(latest("state"), "running");
  CAF_CHECK_EQUAL(run(chat({"cancel", id})).status, 0);
  const auto watched = watcher.wait();
  CAF_CHECK_EQUAL(watched.status, 1);
  CHECK_CONTAINS(watched.out, "on!\n1 file changed.\nCancelled.\n");
}

CAF_TEST(a prompt from elsewhere does not take away a half typed one) {
  const auto id = lines_of(run(chat({"--detach", "First"})).out).at(0);
  terminal screen{chat({"attach", id})};
  screen.await("tokens in");
  screen.await("> ");
  screen.type("Half");
  screen.await("Half");
  CAF_CHECK_EQUAL(run(chat({"--resume", id, "Second"})).status, 0);
  screen.type(scripted(R"([[{"say":"prompts"}]])", " and whole") + '\n');
  screen.await("> Second");
  screen.await("Half and whole\r\n");
}

CAF_TEST(a reader that stalls loses nothing of a long reply) {
  std::string words;
  for (int number = 0; number < 3000; ++number) words.append(std::to_string(number)).append(" ");
  process reader{chat({"--json", scripted(R"([[{"text":")" + words + R"("}]])")})};
  // Its output is not read until the turn is over.
  for (const deadline limit{patience}; latest("turns") != "1" || latest("state") != "idle";)
    CAF_REQUIRE(limit.left_ms() > 0);
  std::size_t results = 0;
  for (const auto& line : lines_of(reader.wait().out))
    if (field(line, {"result"}) == words) ++results;
  CAF_CHECK_EQUAL(results, 1U);
}

CAF_TEST(a backup that is taken during a turn brings the chat back) {
  run(chat({"--detach", scripted(R"([[{"text":"on","hold":"x"}]])")}));
  const auto id = latest("id");
  const auto saved = run(in_project({"troupe", "store", "backup", "saved.db", "--json"}));
  CAF_CHECK_EQUAL(field(saved.out, {"backup"}), "saved.db");
  CAF_CHECK_EQUAL(run(in_project({"troupe", "store", "backup", "saved.db"})).status, 2);
  CAF_CHECK_EQUAL(run(chat({"remove", id})).status, 0);
  run(in_project({"troupe", "daemon", "stop"}));
  home.write(field(saved.out, {"store"}), project.read("saved.db"));
  CAF_CHECK_EQUAL(latest("id"), id);
}

CAF_TEST(the models of an engine are listed) {
  CHECK_CONTAINS(run(chat({"models"})).out, "\nsonnet ");
}

CAF_TEST(a missing engine gives the command that installs it) {
  auto what = chat({"Hello"});
  what.env["PATH"] = project.path();
  const auto failed = run(what);
  CAF_CHECK_EQUAL(failed.status, 4);
  CHECK_CONTAINS(failed.err, "npm install");
}

CAF_TEST_FIXTURE_SCOPE_END()
