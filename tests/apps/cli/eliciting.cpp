#include <csignal>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

const std::string form_question = R"(params={"message":"Who \u001b[2J?","requestedSchema":{
  "type":"object","required":["age"],"properties":{"age":{"type":"integer"},
  "size":{"type":"string","enum":["s","m"],"default":"m"},"note":{"type":"string"}}}})";
const std::string plain_question =
    R"(params={"message":"Sure?","requestedSchema":{"type":"object","properties":{}}})";

struct curious_servers : sandbox {
  curious_servers() {
    configure({{"old", {"--extras"}}, {"new", {"--extras", "--era", "modern"}}});
  }

  static void reply(terminal& person, std::string_view asked, const std::string& keys) {
    person.await(asked);
    person.type(keys);
  }

  const word_list servers{"old", "new"};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(eliciting, curious_servers)

CAF_TEST(a_form_becomes_one_checked_question_a_field) {
  for (const auto& server : servers) {
    terminal call{plain({"call", server, "ask", form_question})};
    call.await("Server \"" + server + "\" asks:\r\n  Who \\x1b[2J?");
    reply(call, "[yes]: ", "\r");
    reply(call, "age: ", "\r");
    call.await("required");
    reply(call, "age: ", "old\r");
    call.await("takes integer");
    reply(call, "age: ", "36\r");
    reply(call, "size [m]: ", "\r");
    reply(call, "note: ", "\r");
    reply(call, "[yes]: ", "\r");
    call.await(R"({"action":"accept","content":{"age":36,"size":"m"}})");
    CAF_CHECK_EQUAL(call.finish(), 0);
  }
}

CAF_TEST(the_shell_can_decline_cancel_and_interrupt) {
  for (const auto& server : servers) {
    terminal shell{plain({"shell"})};
    const auto line = ("call " + server).append(" ask '").append(plain_question).append("'\r");
    for (const auto& [keys, outcome] :
         std::map<std::string, std::string>{{"no\r", R"({"action":"decline"})"},
                                            {"\x04", R"({"action":"cancel"})"},
                                            {"\x03", "error: cancelled"},
                                            {"y\r", R"({"action":"accept","content":{}})"}}) {
      reply(shell, "troupe> ", line);
      reply(shell, "cancel): ", keys);
      shell.await(outcome);
    }
    reply(shell, "troupe> ", "exit\r");
    CAF_CHECK_EQUAL(shell.finish(), 0);
  }
}

CAF_TEST(an_address_is_shown_whole_and_needs_a_yes) {
  const auto url = "https://example.com/" + std::string(200, 'x');
  terminal call{plain(
      {"call", "new", "ask", R"(params={"mode":"url","message":"Go","url":")" + url + "\"}"})};
  call.await(url);
  reply(call, "cancel): ", "\r");
  reply(call, "cancel): ", "yes\r");
  call.await(R"({"action":"accept"})");
  CAF_CHECK_EQUAL(call.finish(), 0);
}

CAF_TEST(a_question_goes_away_with_its_server) {
  terminal call{plain({"call", "old", "ask", plain_question})};
  call.await("cancel): ");
  kill(std::stoi(read("old").substr(std::string_view{"start "}.size())), SIGKILL);
  call.await("withdrawn");
  CAF_CHECK_EQUAL(call.finish(), 4);
}

CAF_TEST(without_a_terminal_servers_are_not_offered_questions) {
  CAF_REQUIRE_EQUAL(run("call old pid").status, 0);
  CAF_CHECK_EQUAL(read("old").find("elicitation"), std::string::npos);
}

CAF_TEST_FIXTURE_SCOPE_END()
