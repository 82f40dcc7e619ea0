// The real Codex and Gemini CLI, offline, through the Agent Client Protocol.

#include "tests/chat/support/engine_checks.hpp"
#include "tests/chat/support/puppet.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// `touch` is a reply in which the agent runs `touch made`.
void check_agent(engine_checks& agent, const std::string& model, const std::string& touch) {
  const auto talk = agent.start({.model = model});
  const auto& id = talk.id();
  const auto& project = agent.machine.project;
  const auto called =
      gist(engine_checks::play(talk, "[[{'tool':'mcp__own__who'}],[{'say':'results'}]]", "One."));
  CHECK_CONTAINS(called, "mcp__own__who");
  CHECK_CONTAINS(called, " call 1");

  listener heard{talk, talk.info().get()->last_sequence};
  for (const bool allows : {false, true}) {
    const auto turn = talk.send({scripted(q('[' + touch + ']'), "Touch.")}).get().value();
    const auto asked = heard.next_request();
    CAF_CHECK_EQUAL(asked.tool_name, "Bash");
    CHECK_CONTAINS(asked.input.text(), "touch made");
    talk.answer(asked.id, {allows}).get().value();
    heard.turn(turn);
    CAF_CHECK_EQUAL(exists(project.path() / "made"), allows);
  }

  const auto held = talk.send({scripted(q(R"([[{'text':'half\u0021','hold':'x'}]])"), "Held.")});
  heard.next("half!");
  talk.cancel().get().value();
  const auto cancelled = talk.wait(held.get().value()).get().value();
  CAF_CHECK(cancelled.code == errc::cancelled && cancelled.errors.at(0) == "cancelled");
  heard.leave();

  agent.chats.emplace(*agent.host);
  const auto resumed = agent.chats->open(id).get().value();
  const auto told = [&](const std::string& what) {
    const auto text = say(resumed, scripted(q("[[{'say':'" + what + "'}]]"), "Last.")).text;
    return text.substr(std::min(text.size(), text.rfind(what + ": ")));
  };
  CHECK_CONTAINS(told("prompts"), "prompts: One., Touch.");
  CAF_CHECK_EQUAL(told("model"), "model: " + model);
  resumed.restore({.number = 1}).get().value();
  CAF_CHECK(!exists(project.path() / "made"));
  CAF_CHECK_EQUAL(told("replayed"), "replayed: One.");
  agent.chats->remove(id).get().value();
  CAF_CHECK_EQUAL(run({{"grep", "-rl", "--include=*.jsonl", "One. script",
                        agent.machine.home.path() / "troupe/accounts"}})
                      .out,
                  "");
}

}  // namespace

CAF_TEST(Codex calls a tool and asks and is cancelled and resumes) {
  engine_checks codex{"codex"};
  codex.machine.configure_codex("", "troupe/accounts/codex/default");
  check_agent(codex, "m1",
              "[{'tool':'exec_command','input':{'cmd':'touch made','justification':'j',"
              "'sandbox_permissions':'require_escalated'}}]");
}

CAF_TEST(Gemini CLI calls a tool and asks and is cancelled and resumes) {
  engine_checks gemini{"gemini"};
  check_agent(gemini, "gemini-2.5-pro",
              "[{'tool':'run_shell_command','input':{'command':'touch made'}}]");
}

CAF_TEST(Gemini CLI has its edits accepted but not those of hidden files) {
  const engine_checks gemini{"gemini"};
  const auto& project = gemini.machine.project;
  const auto talk = gemini.start({.model = "gemini-2.5-pro", .mode = chat_mode::accept_edits});
  listener heard{talk};
  talk.send(
      {scripted(q("[[{'tool':'write_file','input':{'file_path':'a','content':'new'}}],"
                  "[{'tool':'write_file','input':{'file_path':'.envrc','content':'new'}}]]"))});
  CHECK_CONTAINS(heard.next_request().input.text(), ".envrc");
  CAF_CHECK_EQUAL(project.read("a"), "new");
}

CAF_TEST(no agent starts in an untrusted folder that has settings for it) {
  for (const auto& [name, file] : {std::pair{"codex", ".codex/config.toml"},
                                   {"gemini", ".gemini/settings.json"},
                                   {"gemini", ".env"},
                                   {"copilot", ".github/hooks/a.json"},
                                   {"qwen", ".qwen/settings.json"}}) {
    const engine_checks agent{name};
    agent.machine.project.write(file, "");
    CHECK_CONTAINS(refusal_of(agent.chats->start({.engine = name})), "troupe trust --folder");
  }
}

CAF_TEST(an agent that the user adds waits for trust where any agent has settings) {
  puppet_show show;
  show.setup.settings.engines["own"] = {.command = "true", .protocol = "acp"};
  show.restart();
  CAF_CHECK_EQUAL(refusal_of(show.chats->start({.engine = "own"})), "fine");
  show.project.write("opencode.json", "{}");
  CHECK_CONTAINS(refusal_of(show.chats->start({.engine = "own"})), "troupe trust --folder");
  show.setup.settings.engines["own"].project_settings = true;
  show.restart();
  CAF_CHECK_EQUAL(refusal_of(show.chats->start({.engine = "own"})), "fine");
}
