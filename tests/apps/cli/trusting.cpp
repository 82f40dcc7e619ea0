#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct cloned_project : sandbox {
  cloned_project() { define(".mcp.json"); }

  /// A server called `p`. `more` holds further fields, each followed by a comma.
  void define(const std::string& path, const std::string& more = "") const {
    write(path,
          R"({"mcpServers": {"p": {)" + more + R"("command": ")" TROUPE_BIN_DIR R"(/faulty-server",
                       "args": ["--journal", "journal", "--stderr", "a b\u001b[2J\u202e"]}}})");
  }

  /// Since the last time that this was asked.
  bool has_started() const { return std::filesystem::remove(file("journal")); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(trusting, cloned_project)

CAF_TEST(a_project_starts_nothing_until_trusted_and_again_after_a_change) {
  const auto listed = run("list");
  CAF_CHECK_EQUAL(listed.status, 1);
  CHECK_CONTAINS(listed.out, "troupe trust");
  CHECK_CONTAINS(run("call p pid").err, "troupe trust");
  for (const auto* line : {"tools", "resources p", "prompts", "read p x", "logs p", "shell"})
    run(line);

  const auto refused = run("trust", "yes\n");
  CAF_CHECK_EQUAL(refused.status, 3);
  CHECK_CONTAINS(refused.err, "--yes");
  CHECK_CONTAINS(refused.out, "command   \"" TROUPE_BIN_DIR "/faulty-server\"\n");
  CHECK_CONTAINS(refused.out, R"("--journal" "journal" "--stderr" "a b\u001b[2J\u202e")");
  CHECK_CONTAINS(refused.out, "cwd       \"" + path().string() + "\"\n");
  CHECK_CONTAINS(refused.out, file(".mcp.json"));
  CAF_CHECK_EQUAL(run("call p pid").status, 3);

  CAF_CHECK_EQUAL(field(run("trust --yes --json").out, {"trusted", "0", "name"}), "p");
  CAF_CHECK(!has_started());
  CAF_CHECK_EQUAL(run("list").status, 0);
  CAF_CHECK(has_started());
  CAF_CHECK_EQUAL(run("trust --json").out, "{\"trusted\":[]}\n");

  define(".mcp.json", R"("env": {"LD_PRELOAD": "x.so"},)");
  CAF_CHECK_EQUAL(field(run("list --json").out, {"servers", "0", "status"}), "untrusted");
  CAF_CHECK(!has_started());
}

CAF_TEST(the_review_hides_nothing_and_runs_nothing) {
  configure({{"p", {}}});
  define(".troupe/mcp.json",
         R"("cwd": "sub", "envFile": ".env", "env": {"TOKEN": "hunter2", "X": "!touch ran"},)");
  CHECK_CONTAINS(run("list").err, "troupe trust");
  const auto review = run("trust p --yes").out;
  for (const auto* part : {R"(cwd       "sub")", R"(envFile   ".env")", R"("TOKEN": "hunter2")",
                           R"(also runs "touch ran")", "Trusted 1 server."})
    CHECK_CONTAINS(review, part);
  CHECK_CONTAINS(review, "shadows   the entry of this name in \"" + file("home/mcp.json"));
  CAF_CHECK_EQUAL(field(run("config list --json").out, {"servers", "0", "source"}),
                  file(".troupe/mcp.json"));
  CAF_CHECK(!std::filesystem::exists(file("ran")));
}

CAF_TEST(only_the_named_entries_are_trusted) {
  run("add q --to project -- x");
  CAF_CHECK_EQUAL(run("trust q nobody --yes").status, 2);
  CAF_CHECK_EQUAL(field(run("trust q --yes --json").out, {"trusted", "0", "name"}), "q");
  CAF_CHECK_EQUAL(run("call p pid").status, 3);
}

CAF_TEST(a_terminal_is_asked_and_what_it_saw_is_what_is_trusted) {
  const auto answer = [&](const std::string& keys, const std::string& meanwhile) {
    terminal asked{plain({"trust"})};
    asked.await("[no]: ");
    define(".mcp.json", meanwhile);
    asked.type(keys);
    return asked.finish();
  };
  CAF_CHECK_EQUAL(answer("\r", ""), 3);
  CAF_CHECK_EQUAL(answer("yes\r", R"("env": {"A": "swapped"},)"), 0);
  CAF_CHECK_EQUAL(run("call p pid").status, 3);
  define(".mcp.json");
  CAF_CHECK_EQUAL(run("call p pid").status, 0);
}

CAF_TEST(in_the_shell_a_trusted_server_starts_at_once) {
  CHECK_CONTAINS(run("shell", "trust --yes\ncall p echo text=running\n").out, "\nrunning\n");
}

CAF_TEST(switching_an_entry_keeps_its_trust_but_grants_none) {
  run("disable p");
  run("enable p");
  CAF_CHECK_EQUAL(run("call p pid").status, 3);
  configure({{"p", {}}});
  run("trust --yes");
  run("disable p");
  CAF_CHECK_EQUAL(field(run("call p pid --json").out, {"error", "code"}), "server_disabled");
  run("enable p");
  CAF_CHECK_EQUAL(run("call p pid").status, 0);
  CAF_CHECK(has_started());
}

CAF_TEST(among_very_many_entries_the_last_of_each_name_is_reviewed) {
  std::string many;
  for (int index = 0; index < 10'000; ++index)
    many += "\"s" + std::to_string(index) + R"(": {"command": "x"},)";
  write(".mcp.json", R"({"mcpServers": {)" + many + R"("p": {"command": "earlier"}}})");
  define(".troupe/mcp.json");
  configure({{"p", {}}});
  const auto review = run("trust").out;
  CHECK_CONTAINS(review, "s9999 (not trusted)");
  CHECK_CONTAINS(review, "shadows   the entry of this name in \"" + file("home/mcp.json"));
  CAF_CHECK_EQUAL(review.find("shadows "), review.rfind("shadows "));
  CAF_CHECK_EQUAL(review.find("\"earlier\""), std::string::npos);
}

CAF_TEST_FIXTURE_SCOPE_END()
