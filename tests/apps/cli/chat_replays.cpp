#include <filesystem>
#include <set>

#include "tests/apps/support/sandbox.hpp"
#include "tests/apps/support/terminal.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

struct replay_sandbox : sandbox {
  static word_list replay_of(const std::string& engine, const std::string& name) {
    return {"chat", "replay", "--engine", engine,
            TROUPE_SOURCE_DIR "/tests/data/traces/" + engine + '/' + name + ".jsonl"};
  }

  std::string shown(const std::string& engine, const std::string& name) const {
    return troupe::test::run(troupe(replay_of(engine, name))).out;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(chat_replays, replay_sandbox)

CAF_TEST(parallel sub agents stand under their own calls) {
  CAF_CHECK_EQUAL(shown("opencode", "subagents_parallel"),
                  "* Agent(Read file A)\n"
                  "* Agent(Read file B)\n"
                  "  | Child B looking.\n"
                  "  | * Read(/project/b.txt)\n"
                  "  |     ok: 1: beta\n"
                  "~ Agent(Read file A)\n"
                  "  | Child A looking.\n"
                  "~ Agent(Read file B)\n"
                  "  | Child B found beta.\n"
                  "  | ok: done\n"
                  "~ Agent(Read file A)\n"
                  "  | * Read(/project/a.txt)\n"
                  "  |     ok: 1: alpha\n"
                  "  | Child A found alpha.\n"
                  "  | ok: done\n"
                  "Both sub-agents are done.\n"
                  "708 tokens in (66 cached), 120 out | $0.0036 | 1.5 s\n");
}

CAF_TEST(sub agents with one description can be told apart) {
  const auto replayed = run("chat replay --engine claude -", R"(
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Agent","input":{"description":"Look"}}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"b","name":"Agent","input":{"description":"Look"}}]}}
{"type":"assistant","parent_tool_use_id":"a","message":{"content":"first"}}
)");
  CHECK_CONTAINS(replayed.out, "* Agent(Look)\n* Agent(#2 Look)\n~ Agent(Look)\n  | first\n");
}

CAF_TEST(figures that the engine has not told are shown as unknown) {
  const std::string cut_short =
      R"({"type":"assistant","message":{"id":"m","content":"Hi","usage":{"input_tokens":7}}})";
  CHECK_CONTAINS(run("chat replay --engine claude -", cut_short).out,
                 "\nat least 7 tokens in, 0 out | cost unknown\n");
  const auto result = lines_of(run("chat replay --engine claude --json -", cut_short).out).back();
  CAF_CHECK_EQUAL(field(result, {"total_cost_usd"}), "null");
  CHECK_CONTAINS(run("chat replay --engine claude -", R"({"type":"result"})").out,
                 "tokens unknown | cost unknown\n");
  CHECK_CONTAINS(shown("opencode", "abort"), "cost unknown");
}

CAF_TEST(a field of the wrong type is an error with its line) {
  const std::vector<word_list> cases{
      {"claude", R"({"type":"result","total_cost_usd":"0.5"})",
       R"("total_cost_usd" must be a number)"},
      {"claude", R"({"type":"result","usage":{"input_tokens":"7"}})",
       R"("usage.input_tokens" must)"},
      {"claude", R"({"type":"result","is_error":"true"})", R"("is_error" must be true or false)"},
      {"claude", R"({"type":"user","message":{"content":[{"text":5}]}})",
       R"("message.content.0.text")"},
      {"opencode", R"({"payload":{"type":"message.updated","properties":{"info":{"cost":"1"}}}})",
       R"("properties.info.cost")"}};
  for (const auto& each : cases) {
    const auto refused = run("chat replay --engine " + each[0] + " -", '\n' + each[1] + '\n');
    CAF_CHECK_EQUAL(refused.status, 2);
    CHECK_CONTAINS(refused.err, "line 2: " + each[2]);
  }
}

CAF_TEST(failures of calls and of turns are shown once with their reason) {
  CHECK_CONTAINS(shown("claude", "tool_error"),
                 "* Bash(ls no-such-dir)\n"
                 "    failed: Exit code 2\n"
                 "            ls: cannot access 'no-such-dir': No such file or directory\n");
  CAF_CHECK_EQUAL(shown("claude", "provider_error_no_fallback"),
                  "error: API Error: 400 Scripted failure 400 from the mock\n"
                  "0 tokens in, 0 out | $0.0000 | 0.1 s\n");
  CHECK_CONTAINS(shown("claude", "provider_retry"), "again (attempt 2): overloaded\n");
  CHECK_CONTAINS(shown("opencode", "abort"), "word wor\nCancelled.\n");
  CHECK_CONTAINS(shown("opencode", "max_tokens"), "cut sho\nThe reply was cut off");
}

CAF_TEST(thinking is dimmed on a terminal and streamed text is not repeated) {
  for (const auto* engine : {"claude", "opencode"}) {
    terminal screen{troupe(replay_of(engine, "reasoning"))};
    screen.await("\x1b[2mthinking: Two plus two\x1b[0m");
    screen.await("\x1b[2m.\x1b[0m\r\nThe answer is 4.\r\n\x1b[2m118 tokens in");
    CAF_CHECK_EQUAL(screen.finish(), 0);
  }
}

CAF_TEST(sessions that ran at once are shown one after the other) {
  CHECK_CONTAINS(shown("opencode", "concurrent_sessions"),
                 "Session one is speaking now.\n* Read(/project/a.txt)\n    ok: 1: alpha\nOne is");
}

CAF_TEST(nothing that an engine says can control the terminal) {
  const auto replayed = run("chat replay --engine claude -", R"(
{"type":"system","subtype":"init","mcp_servers":[{"name":"\u001b[1","status":"failed"}]}
{"type":"stream_event","event":{"delta":{"type":"text_delta","text":"\u001b[2\r"}}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"\u001b[3","input":{"command":"\u001b[4\n"}}]}}
{"type":"assistant","parent_tool_use_id":"a","message":{"content":[{"type":"text","text":"\u001b[5"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"\u001b[6\u202e"}]}}
{"type":"result","is_error":true,"errors":["\u001b[7"]}
)");
  for (const auto* mark : {"[1", "[2", "[3", "[4", "[5", "[6", "[7"})
    CHECK_CONTAINS(replayed.out, std::string{"\\x1b"} + mark);
  CAF_CHECK_EQUAL(replayed.out.find_first_of("\x1b\r\xe2"), std::string::npos);
}

CAF_TEST(a replay as JSON is one message a line with its session) {
  auto words = replay_of("opencode", "mcp");
  words.insert(words.end(), {"--json", "--server", "demo"});
  const auto replayed = troupe::test::run(troupe(words));
  CAF_CHECK_EQUAL(replayed.status, 0);
  CHECK_CONTAINS(replayed.out, R"("name":"mcp__demo__add")");
  const auto lines = lines_of(replayed.out);
  std::set<std::string> ids;
  for (const auto& line : lines) {
    CAF_CHECK_EQUAL(field(line, {"session_id"}), "ses_d543ab11bffevjfMsaTZrhZ2Ip");
    CAF_CHECK(ids.insert(field(line, {"uuid"})).second);
  }
  CAF_CHECK_EQUAL(field(lines.at(0), {"subtype"}), "init");
  CAF_CHECK_EQUAL(field(lines.back(), {"result"}), "The sum is 5.");
}

CAF_TEST(a mistaken chat command is refused with its cause) {
  write("binary", std::string{"\0\1", 2});
  write("prose", "hello\n");
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"chat replay prose", "--engine claude or --engine opencode"},
           {"chat replay --engine claud prose", "did you mean \"claude\""},
           {"chat replay --engine claude prose", "cannot replay \"prose\": line 1: not valid JSON"},
           {"chat replay --engine claude gone", "no file \"gone\""},
           {"chat cancel", "ID is missing"},
           {"chat remove the dead code", "a prompt that begins with \"remove\" needs quotes"},
           {"chat list --detach", "--detach does not go with \"list\""},
           {"chat --resume '' hello", "--resume is empty"},
           {"chat --file binary hello", "\"binary\" is not PNG"},
           {"chat", "the prompt is empty"},
           {"chat attach nope", "nope"},
           {"chat attach", "this project has no chat"}}) {
    const auto refused = run(line);
    CAF_CHECK_EQUAL(refused.status, 2);
    CHECK_CONTAINS(refused.err, cause);
  }
  CAF_CHECK_EQUAL(run("chat list --json").out, "{\"chats\":[]}\n");
}

CAF_TEST(a login runs the engine in the folder of the account) {
  write("bin/claude", "#!/bin/sh\necho \"$* in $CLAUDE_CONFIG_DIR\"\nexit 7\n");
  std::filesystem::permissions(file("bin/claude"), std::filesystem::perms::owner_all);
  auto login = troupe({"chat", "login", "--account", "work"});
  login.env["PATH"] = file("bin");
  const auto ran = troupe::test::run(login);
  CAF_CHECK_EQUAL(ran.status, 7);
  CHECK_CONTAINS(ran.out, "login in " + file("home/accounts/claude/work"));
}

CAF_TEST(the actions and engines of chat are completed) {
  CAF_CHECK_EQUAL(run("complete -- 'troupe chat re'").out, "remove\nrename\nreplay\nrestore\n");
  CAF_CHECK_EQUAL(run("complete -- 'troupe chat --engine o'").out, "opencode\n");
  CAF_CHECK_EQUAL(run("complete -- 'troupe chat replay re'").out, "");
}

CAF_TEST_FIXTURE_SCOPE_END()
