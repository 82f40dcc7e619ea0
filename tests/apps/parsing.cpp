#include <rapidcheck.h>

#include "apps/troupe/syntax/help.hpp"
#include "apps/troupe/syntax/parser.hpp"
#include "apps/troupe/syntax/words.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::cli;

namespace {

using word_list = std::vector<std::string>;

result<invocation> parsed(std::string_view line,
                          command_source where = command_source::command_line) {
  return parse(split_words(line).words, where);
}

std::string complaint(std::string_view line, command_source where = command_source::command_line) {
  const auto outcome = parsed(line, where);
  return outcome || outcome.error().code != errc::usage ? "" : outcome.error().message;
}

}  // namespace

CAF_TEST(words_are_split_and_quoted_as_in_sh) {
  const std::vector<std::pair<std::string, word_list>> cases{
      {"  a \t b\r", {"a", "b"}},
      {R"(k='a "b' "c 'd")", {R"(k=a "b)", "c 'd"}},
      {R"(a\ b \'c)", {"a b", "'c"}},
      {R"("\"\\\n" '\n')", {R"("\\n)", R"(\n)"}},
      {R"('' "")", {"", ""}},
      {"a#b '#c' # it's a comment", {"a#b", "#c"}},
      {"$HOME * ~", {"$HOME", "*", "~"}},
      {"", {}},
  };
  for (const auto& [line, words] : cases) CAF_CHECK_EQUAL(split_words(line).words, words);
  CAF_CHECK_EQUAL(split_words("a 'b").open_quote, '\'');
  CAF_CHECK(split_words("a\\").open_escape);
}

CAF_TEST(quoting_any_text_gives_it_back) {
  CAF_CHECK(rc::check([] {
    const auto text =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string{"a '\"\\#$"}));
    const auto quote = *rc::gen::element<std::string>("", "'", "\"");
    RC_ASSERT(split_words("x" + quote + quote_for(text, quote[0]) + quote).words ==
              word_list{"x" + text});
  }));
}

CAF_TEST(global_options_work_before_and_after_the_command) {
  const auto line = *parsed("--config call --json call s --project=p t a=1 --config b b=[1,2]");
  CAF_CHECK_EQUAL(line.command->name, "call");
  CAF_CHECK_EQUAL(line.values("--config"), (word_list{"call", "b"}));
  CAF_CHECK_EQUAL(line.value("--project"), "p");
  CAF_CHECK(line.has("--json"));
  CAF_CHECK_EQUAL(line.value("SERVER"), "s");
  CAF_CHECK_EQUAL(line.value("TOOL"), "t");
  CAF_CHECK_EQUAL(line.values("key=value"), (word_list{"a=1", "b=[1,2]"}));
}

CAF_TEST(values_arrive_as_written) {
  CAF_CHECK_EQUAL(parsed("call s t --args [1,2]")->value("--args"), "[1,2]");
  CAF_CHECK_EQUAL(parsed("call s t --args {}")->value("--args"), "{}");
  CAF_CHECK_EQUAL(parsed("call -- -s --json")->value("TOOL"), "--json");
  CAF_CHECK_EQUAL(parsed("call ++ ''")->value("SERVER"), "++");
  CAF_CHECK(!asks_for_json({"call", "--", "--json"}));
}

CAF_TEST(a_mistyped_command_or_option_suggests_the_nearest) {
  CHECK_CONTAINS(complaint("lsit"), R"(did you mean "list")");
  CHECK_CONTAINS(complaint("stauts", command_source::shell), R"(did you mean "status")");
  CHECK_CONTAINS(complaint("quit", command_source::shell), R"(did you mean "exit")");
  CHECK_CONTAINS(complaint("--jsno list"), R"(did you mean "--json")");
  CHECK_CONTAINS(complaint("call s t --timout=5"), R"(did you mean "--timeout")");
  CHECK_CONTAINS(complaint("frobnicate"), "troupe help");
}

CAF_TEST(a_parameter_with_choices_takes_no_other_value) {
  CAF_CHECK(parsed("daemon restart"));
  CAF_CHECK(parsed("attach --share session"));
  CAF_CHECK(parsed("daemon strat --help"));
  CHECK_CONTAINS(complaint("daemon strat"),
                 R"(daemon takes start, stop, restart, status, not "strat"; did you mean "start")");
  CHECK_CONTAINS(complaint("attach --share="), "--share");
  CHECK_CONTAINS(complaint("adopt --share everybody"), "--share takes auto, project, global");
  CHECK_CONTAINS(complaint("add a --to home -- b"), "--to takes user, project, shared");
}

CAF_TEST(a_wrong_line_says_what_is_wrong) {
  CHECK_CONTAINS(complaint("daemon"), "ACTION is missing: start, stop, restart or status");
  CHECK_CONTAINS(complaint("call s"), "TOOL is missing\nusage: troupe call SERVER TOOL");
  CHECK_CONTAINS(complaint("list extra"), R"(unexpected "extra")");
  CHECK_CONTAINS(complaint("list --config"), "--config");
  CHECK_CONTAINS(complaint("--project a list --project b"), "--project is given twice");
  CHECK_CONTAINS(complaint("status"), "only inside `troupe shell`");
  CHECK_CONTAINS(complaint("demo", command_source::shell), "only on the command line");
  CHECK_CONTAINS(complaint("list --config x", command_source::shell), "only on the command line");
  CAF_CHECK(parsed("call -h"));
}

CAF_TEST(a_timeout_is_a_whole_number_of_milliseconds) {
  CAF_CHECK_EQUAL(parsed("call s t --timeout 250")->duration("--timeout")->count(), 250);
  for (const std::string bad : {"-1", "1.5", "5s", "99999999999999999999"})
    CAF_CHECK(!parsed("call s t --timeout=" + bad)->duration("--timeout"));
}

CAF_TEST(help_offers_the_commands_of_each_place) {
  const auto outside = help_text(nullptr, command_source::command_line, {});
  const auto inside = help_text(nullptr, command_source::shell, {});
  CHECK_CONTAINS(outside, "\n  demo ");
  CHECK_CONTAINS(inside, "\n  status ");
  CAF_CHECK(outside.find("status") == std::string::npos);
  CAF_CHECK(outside.find("demo-server") == std::string::npos);
  CHECK_CONTAINS(help_text(find_command("call"), command_source::shell, {}),
                 "Usage: call SERVER TOOL [key=value ...] [--args JSON] [--copy COPY] "
                 "[--timeout MS]");
}
