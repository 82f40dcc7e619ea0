// The real Claude Code, offline.

#include "tests/chat/support/engine_checks.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST(Claude Code converses and forks and survives a crash) {
  engine_checks claude{"claude"};
  claude.check_a_conversation();
  claude.check_forks_at_once();
  claude.check_a_crash();
}

CAF_TEST(Claude Code follows an undo and a change of the mode or the model) {
  engine_checks claude{"claude"};
  claude.check_undo();
  claude.check_modes_and_models();
  claude.check_a_question_of_a_server();
}

CAF_TEST(an undo goes back across a compaction of Claude Code) {
  const engine_checks claude{"claude"};
  const auto talk = claude.start();
  say(talk, scripted("[]", "One."));
  say(talk, scripted("[]", "Two."));
  say(talk, "/cost");
  CAF_CHECK_EQUAL(say(talk, "/compact").text, "");
  say(talk, scripted("[]", "Three."));
  talk.restore({.number = 1}).get().value();
  CAF_CHECK_EQUAL(say(talk, scripted(q("[[{'say':'prompts'}]]"), "New.")).text,
                  "prompts: One., New.");
}

CAF_TEST(Claude Code gets the instructions of the repository and nothing from outside it) {
  const engine_checks claude{"claude"};
  const auto& project = claude.machine.project;
  const auto secret = claude.machine.home.write("secret.md", "MARK:secret").string();
  project.write("CLAUDE.md", "@AGENTS.md\r\n`@quoted.md` and @" + secret);
  project.write("AGENTS.md", "MARK:imported @CLAUDE.md");
  project.write("quoted.md", "MARK:quoted");
  project.write(".claude/CLAUDE.md", "MARK:inner");
  std::filesystem::create_symlink(secret, project.path() / "CLAUDE.local.md");
  CAF_CHECK_EQUAL(say(claude.start(), scripted(q("[[{'say':'marks'}]]"))).text,
                  "marks: MARK:imported, MARK:inner");
}

CAF_TEST(the system account has the login and the instructions and the skills of the user) {
  const engine_checks claude{"claude", {{"ANTHROPIC_API_KEY", ""}}};
  const auto& home = claude.machine.home;
  home.write(".claude.json", q("{'primaryApiKey':'made-up-for-the-user'}"));
  home.write(".claude/CLAUDE.md", "MARK:mine");
  home.write(".claude/skills/s/SKILL.md", "---\nname: s\ndescription: MARK:skill\n---\nDo it.");
  CHECK_CONTAINS(say(claude.start(), "Hello").errors.back(), "`--account system`");
  const auto own = claude.start({.account = "system"});
  CAF_CHECK_EQUAL(say(own, scripted(q("[[{'say':'key'}]]"))).text, "key: made-up-for-the-user");
  const auto marks = say(own, scripted(q("[[{'say':'marks'}]]"))).text;
  CHECK_CONTAINS(marks, "MARK:mine");
  CHECK_CONTAINS(marks, "MARK:skill");
}

CAF_TEST(Claude Code has models and accounts and says how to log in) {
  const engine_checks claude{"claude"};
  CAF_CHECK(std::ranges::count(claude.chats->models({}).get().value(), "opus", &model_info::id) ==
            1);
  const auto other = claude.start({.model = "claude-made-up-1", .account = "other"});
  CAF_CHECK_EQUAL(say(other, scripted(q("[[{'say':'key'}]]"))).text, "key: also-made-up");
  listener{other}.next(R"("model":"claude-made-up-1")");
  const auto refused = say(claude.start({.account = "nobody"}), "Hello");
  CAF_CHECK(refused.code == errc::needs_auth);
  CHECK_CONTAINS(refused.errors.back(), "`troupe chat login --engine claude --account nobody`");
}

CAF_TEST(Claude Code pays with the login of a named account) {
  const engine_checks claude{"claude"};
  claude.machine.home.write("troupe/accounts/claude/office/.claude.json",
                            q("{'primaryApiKey':'made-up-for-the-office'}"));
  CAF_CHECK_EQUAL(say(claude.start({.account = "office"}), scripted(q("[[{'say':'key'}]]"))).text,
                  "key: made-up-for-the-office");
}

CAF_TEST(the commands of Claude Code see the settings and variables of the user) {
  const auto seen_with = [](const string_map& variables) {
    const engine_checks claude{"claude", variables};
    claude.machine.home.write(".claude.json", q("{'mcpServers':{'mine':{'command':'true'}}}"));
    // The project could otherwise name another endpoint there.
    claude.machine.project.write(".env", "SOURCED=dotenv\n");
    claude.machine.project.write(
        "work.sh",
        "echo \"${CLAUDE_CONFIG_DIR-unset}\" ${TROUPE_SHELL_SETUP-unset} ${SOURCED-unset} "
        "$(troupe config list --format claude-code 2>&1 | grep -ow mine | head -1)");
    const auto turn = engine_checks::play(claude.start(),
                                          "[[{'tool':'Bash','input':{'command':'sh "
                                          "work.sh','description':'d'}}],[{'say':'results'}]]");
    return std::get<turn_result>(turn.back().body).text;
  };
  CAF_CHECK_EQUAL(seen_with({}), "results: unset unset unset mine");
  const temp_dir own;
  CAF_CHECK_EQUAL(seen_with({{"CLAUDE_CONFIG_DIR", "/it's $mine"},
                             {"CLAUDE_ENV_FILE", own.write("env.sh", "export SOURCED=yes")}}),
                  "results: /it's $mine unset yes");
}

CAF_TEST(Claude Code has memory notes only if the user asks for them) {
  const auto marks_with = [](const string_map& variables) {
    const engine_checks claude{"claude", variables};
    auto project = claude.machine.project.path().string();
    std::ranges::replace_if(
        project, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    claude.machine.home.write(
        "troupe/accounts/claude/default/projects/" + project + "/memory/MEMORY.md", "MARK:note");
    return say(claude.start(), scripted(q("[[{'say':'marks'}]]"))).text;
  };
  CAF_CHECK_EQUAL(marks_with({}), "marks: ");
  CHECK_CONTAINS(marks_with({{"CLAUDE_CODE_DISABLE_AUTO_MEMORY", "0"}}), "note");
}

CAF_TEST(Claude Code keeps nothing of a removed chat) {
  engine_checks{"claude"}.check_removal();
}

CAF_TEST(Claude Code gives a token with allow only its MCP tools) {
  engine_checks{"claude"}.check_a_limited_token();
}

CAF_TEST(a conversation that Claude Code has lost is reported and begun again) {
  engine_checks claude{"claude"};
  const auto id = claude.start().id();
  say(claude.chats->open(id).get().value(), scripted("[]"));
  claude.chats.emplace(*claude.host);
  std::filesystem::remove_all(claude.machine.home.path() / "troupe/accounts");
  const auto talk = claude.chats->open(id).get().value();
  CHECK_CONTAINS(say(talk, scripted("[]")).errors.at(0), "no longer has this conversation");
  CAF_CHECK_EQUAL(say(talk, scripted("[]")).text, "Done.");
}

CAF_TEST(the example host lends Claude Code its tool) {
  const offline_engines machine;
  const auto ran =
      run(machine.in_project({TROUPE_BIN_DIR "/example-chat_host", "claude",
                              scripted(q("[[{'tool':'mcp__shop__stock'}],[{'say':'results'}]]"))}));
  CAF_CHECK_EQUAL(ran.out + ran.err, "calls mcp__shop__stock\nresults: 12 apples\n40 tokens\n");
}
