#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(reading, sandbox)

CAF_TEST(resources_and_prompts_are_listed_in_both_eras) {
  configure({{"new", {"--extras", "--era", "modern"}}, {"old", {"--extras"}}, {"bare", {}}});
  const auto found = run("resources --json").out;
  CAF_CHECK_EQUAL(field(found, {"resources", "0", "server"}), "new");
  CAF_CHECK_EQUAL(field(found, {"resources", "2", "server"}), "old");
  CAF_CHECK_EQUAL(field(found, {"resourceTemplates", "1", "uriTemplate"}), "note://{id}");
  CHECK_CONTAINS(run("resources old").out,
                 "old\n  note://hello  (hello, text/plain)\n      A note.");
  CAF_CHECK_EQUAL(run("prompts new").out, "new\n  greet(who, tone?)\n      Greets somebody.\n");
  CAF_CHECK_EQUAL(field(run("prompts --json").out, {"prompts", "1", "server"}), "old");
  CAF_CHECK_EQUAL(run("prompts bare --json").out, "{\"prompts\":[]}\n");
  CAF_CHECK_EQUAL(run("resources nobody").status, 2);
}

CAF_TEST(a_list_names_the_servers_that_are_missing_from_it) {
  configure({{"a", {"--extras"}}, {"b", {"--exit", "3"}}});
  CHECK_CONTAINS(run("resources").err, "b failed");
  CAF_CHECK_EQUAL(run("prompts b").status, 4);
}

CAF_TEST(read_prints_text_and_saves_bytes) {
  configure({{"a", {"--extras"}}, {"b", {}}});
  CAF_CHECK_EQUAL(run("read a note://7").out, "This is note://7\n");
  CAF_CHECK_EQUAL(field(run("read a note://bytes --json").out, {"contents", "0", "blob"}), "AAEC");
  CAF_CHECK(std::filesystem::is_empty(file("tmp")));
  const auto said = run("read a note://bytes").out;
  const auto saved = std::filesystem::directory_iterator {
    file("tmp")
    } -> path() / "resource-1.bin";
  CAF_CHECK_EQUAL(said, "[resource saved to " + saved.string() + "]\n");
  CAF_CHECK_EQUAL(read(saved), std::string("\0\1\2", 3));
  CAF_CHECK(!std::filesystem::exists(file("b")));
}

CAF_TEST(a_prompt_takes_strings_and_checks_their_names_first) {
  configure({{"a", {"--extras"}}});
  CHECK_CONTAINS(run("prompt a gret").err, R"(did you mean "greet")");
  CHECK_CONTAINS(run("prompt a greet").err, R"("who" is missing)");
  CHECK_CONTAINS(run("prompt a greet who=x tome=y").err, R"(did you mean "tone")");
  CAF_CHECK_EQUAL(read("a").find("prompts/get"), std::string::npos);
  CAF_CHECK_EQUAL(run("prompt a greet who=12").out, "[user]\n{\"who\":\"12\"}\n");
  CAF_CHECK_EQUAL(field(run("prompt a greet who=x --json").out, {"messages", "0", "role"}), "user");
}

CAF_TEST(logs_shows_an_earlier_run_and_starts_nothing) {
  configure({{"a", {"--stderr", "hello \x1b[2J"}}});
  CHECK_CONTAINS(run("logs a").err, "nothing");
  CAF_REQUIRE_EQUAL(run("list").status, 0);
  std::filesystem::remove(file("a"));
  CHECK_CONTAINS(field(run("logs a --json").out, {"log"}), "hello \x1b[2J\n");
  terminal shown{plain({"logs", "a"})};
  shown.await("hello \\x1b[2J");
  CAF_CHECK_EQUAL(shown.finish(), 0);
  CAF_CHECK(!std::filesystem::exists(file("a")));
}

CAF_TEST_FIXTURE_SCOPE_END()
