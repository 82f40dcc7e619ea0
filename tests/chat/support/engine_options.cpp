// Undo, modes, models and servers' questions on a real engine.

#include <nlohmann/json.hpp>

#include "tests/chat/support/engine_checks.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {
namespace {

std::string last_text(const chat_messages& turn) {
  return std::get<turn_result>(turn.back().body).text;
}

std::string writing(const std::filesystem::path& file) {
  return "[[{'tool':'Write','input':{'file_path':'" + file.string() + "','content':'new'}}]]";
}

bool has_request(const chat_messages& turn) {
  return std::ranges::any_of(
      turn, [](const auto& each) { return std::holds_alternative<chat_request>(each.body); });
}

}  // namespace

void engine_checks::check_undo() {
  const auto talk = start();
  const auto& project = machine.project;
  const auto prompts = [&](const std::string& words) {
    return last_text(play(talk, "[[{'say':'prompts'}]]", words));
  };
  play(talk, writing(project.path() / "kept"), "One.");
  play(talk, writing(project.path() / "undone"), "Old.");
  talk.restore({restore_point::undo}).get().value();
  CAF_CHECK_EQUAL(project.read("kept") + project.read("undone"), "new");
  CAF_CHECK_EQUAL(prompts("New."), "prompts: One., New.");
  talk.restore({.number = 2}).get().value();
  CAF_CHECK_EQUAL(project.read("undone"), "new");
  CAF_CHECK_EQUAL(prompts("Back."), "prompts: One., Old., Back.");
  say(talk, "/clear");
  CAF_CHECK_EQUAL(prompts("Fresh."), "prompts: Fresh.");
  talk.restore({.number = 3}).get().value();
  talk.configure({.account = "other"}).get().value();
  CHECK_CONTAINS(say(talk, "/compact").errors.at(0), "only after that");
  CAF_CHECK_EQUAL(last_text(play(talk, "[[{'say':'replayed'}]]")), "replayed: One., New.");
}

void engine_checks::check_modes_and_models() {
  const auto& project = machine.project;
  const auto talk = start({.mode = chat_mode::accept_edits});
  CAF_CHECK(!has_request(play(talk, writing(project.path() / "accepted"))));
  CAF_CHECK_EQUAL(project.read("accepted"), "new");
  CAF_CHECK(has_request(play(talk, writing(project.path() / ".git/hooks/pre-commit"))));
  CAF_CHECK(has_request(
      play(talk, "[[{'tool':'Bash','input':{'command':'python3 -V','description':'d'}}]]")));

  const std::string model = engine_ == "claude" ? "claude-opus-4-6" : "mock/m2";
  talk.configure({.model = model, .effort = "low", .mode = chat_mode::plan}).get().value();
  const auto denying = talk.watch(
      [talk](const chat_event& event) {
        if (const auto* asked = std::get_if<chat_request>(&event.message.body))
          talk.answer(asked->id, {});
      },
      {talk.info().get()->last_sequence});
  say(talk, scripted(q(writing(project.path() / "planned"))));
  CAF_CHECK_EQUAL(project.read("planned"), "");
  const auto told = [&](const std::string& what) {
    return say(talk, scripted(q("[[{'say':'" + what + "'}]]"))).text;
  };
  CAF_CHECK_EQUAL(told("planning"), "planning: true");
  CAF_CHECK_EQUAL(told("model"), "model: " + model.substr(model.find('/') + 1));
  CAF_CHECK_EQUAL(told("effort"), engine_ == "claude" ? "effort: low" : "effort: 1234");
}

void engine_checks::check_a_question_of_a_server() {
  local_server asker{{.name = "asker"}};
  asker.add_tool({.name = "confirm"}, [](const request& call) {
    const auto answer = call.elicit(json::parse(
        q("{'message':'Drop it?','requestedSchema':{'type':'object','required':['sure','count'],"
          "'properties':{'count':{'type':'integer'},'sure':{'type':'boolean'}}}}")));
    return std::string{answer.get().value().text()};
  });
  host->connect("asker", asker).get().value();
  const auto talk = start();
  listener heard{talk};
  const auto turn =
      talk.send({scripted(q("[[{'tool':'mcp__asker__confirm'}],[{'say':'results'}]]"))})
          .get()
          .value();
  talk.answer(heard.next_request().id, {.allow = true}).get().value();
  const auto asked = heard.next_request();
  CAF_REQUIRE_EQUAL(asked.questions.size(), 2U);
  CHECK_CONTAINS(asked.questions[0].text, "The server asker asks: Drop it?");
  CHECK_CONTAINS(refusal_of(talk.answer(asked.id, {true, {}, {{"many"}, {"yes"}}})), "\"count\"");
  talk.answer(asked.id, {true, {}, {{"3"}, {"yes"}}}).get().value();
  CHECK_JSON(talk.wait(turn).get().value().text,
             "{'action':'accept','content':{'count':3,'sure':true}}");
}

}  // namespace troupe::test
