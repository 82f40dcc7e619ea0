#include "apps/troupe/editing/completion.hpp"
#include "apps/troupe/editing/history_file.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::cli;

namespace {

using word_list = std::vector<std::string>;

completion completed(std::string_view line) {
  const auto schema = *json_text::parse(R"({"properties":{"path":{},"parents":{"type":"boolean"},
    "mode":{"enum":["fast","full scan"]}}})");
  return complete(line, {.servers = {"files", "my server", "x\x1b[2J", "zé", "zè"},
                         .tools = {{.server = "files", .own_name = "read", .input_schema = schema},
                                   {.server = "files", .own_name = "remove"},
                                   {.server = "my server", .own_name = "run"}}});
}

}  // namespace

CAF_TEST(each_position_completes_its_own_kind_of_name) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rec", "onnect "},
      {"help wa", "it "},
      {"scope cl", "ose "},
      {"add a --to sh", "ared "},
      {"call f", "iles "},
      {"call files ", "re"},
      {"call files rea", "d "},
      {"call --timeout 5 --json files rea", "d "},
      {"call files read m", "ode="},
      {"call files read mode=fa", "st "},
      {"call files read parents=t", "rue "},
      {"call files read path=x pa", "rents="},
      {"call files read --ti", "meout "},
      {"call files read --args m", ""},
      {"call nobody read m", ""},
      {"status f", ""},
      {"call # f", ""},
  };
  for (const auto& [line, insert] : cases) CAF_CHECK_EQUAL(completed(line).insert, insert);
  CAF_CHECK_EQUAL(completed("call files re").candidates, (word_list{"read", "remove"}));
}

CAF_TEST(a_completion_is_quoted_for_its_place) {
  CAF_CHECK_EQUAL(completed("call m").insert, "y\\ server ");
  CAF_CHECK_EQUAL(completed("call 'm").insert, "y server' ");
  CAF_CHECK_EQUAL(completed("call my\\ server ").insert, "run ");
}

CAF_TEST(a_completion_never_inserts_controls_or_half_a_character) {
  CAF_CHECK_EQUAL(completed("call x").insert, "");
  CAF_CHECK_EQUAL(completed("call x").candidates, word_list{"x\\x1b[2J"});
  CAF_CHECK_EQUAL(completed("call z").insert, "");
}

CAF_TEST(history_is_private_and_shared_between_shells) {
  namespace fs = std::filesystem;
  const test::temp_dir dir;
  const auto path = dir.path() / "state" / "history";
  CAF_CHECK(history_file{path}.append("one"));
  CAF_CHECK(history_file{path}.append("two é"));
  CAF_CHECK_EQUAL(history_file{path}.load(), (word_list{"one", "two é"}));
  CAF_CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CAF_CHECK(!history_file{path / "below"}.append("three"));
}

CAF_TEST(an_overgrown_history_keeps_its_newest_lines) {
  const test::temp_dir dir;
  std::string lines;
  for (int number = 1; number <= 2000; ++number) lines += std::to_string(number) + '\n';
  const auto kept = history_file{dir.write("history", lines)}.load();
  CAF_REQUIRE_EQUAL(kept.size(), history_file::capacity);
  CAF_CHECK_EQUAL(kept.back(), "2000");
  CAF_CHECK_EQUAL(dir.read("history"), lines.substr(lines.find("1001\n")));
}
