#include <numeric>

#include "apps/troupe/migration/doctor/findings.hpp"
#include "apps/troupe/migration/doctor/tool_tokens.hpp"
#include "protocol/json/view.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;
namespace diagnosis = troupe::cli::diagnosis;

namespace {

troupe::tool tool_with(const std::string& schema) {
  return {.name = "mcp__s__t",
          .own_name = "t",
          .definition = troupe::json_text::parse(R"({"inputSchema":)" + schema + '}').value()};
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(doctor, daemon_sandbox)

CAF_TEST(the servers that the defaults for sharing and roots apply to are named) {
  const auto faulty = [](const std::string& flags, const std::string& more = "") {
    return R"({"command": ")" + std::string{faulty_program} + R"(", "args": [)" + flags + ']' +
           more + '}';
  };
  write("home/mcp.json", R"({"mcpServers": {"plain": )" + faulty("") + R"(, "shared": )" +
                             faulty("", R"(, "share": "project")") + R"(, "modern": )" +
                             faulty(R"("--era", "modern")") + R"(, "files": )" +
                             faulty(R"("--folder", ".")", R"(, "stateless": true)") + "}}");
  const auto notes = field(run("doctor --json").out, {"notes"});
  const word_list expected[] = {{"copy_on_write", R"(["plain"])"},
                                {"state_lost", R"(["plain","shared"])"},
                                {"no_roots", R"(["files"])"}};
  for (int index = 0; const auto& each : expected) {
    CAF_CHECK_EQUAL(field(notes, {std::to_string(index), "kind"}), each[0]);
    CAF_CHECK_EQUAL(field(notes, {std::to_string(index++), "servers"}), each[1]);
  }
  CHECK_CONTAINS(run("doctor").out, "note: plain: each client that writes gets a copy of its own");
}

CAF_TEST(each fault is named with its fix) {
  const auto faulty = [](const std::string& flags) {
    return R"({"command": ")" + std::string{faulty_program} + R"(", "args": [)" + flags + "]}";
  };
  std::filesystem::permissions(write(".local/bin/hidden", ""), std::filesystem::perms::owner_all);
  write("home/mcp.json", R"({"mcpServers": {
      "absent": {"command": "hidden"},
      "bare": )" + faulty(R"("--bare-banner", "Ready...")") +
                             R"(,
      "broken": {"command": 1},
      "crashing": )" + faulty(R"("--stderr", "no licence", "--exit", "3")") +
                             R"(,
      "keyless": {"command": "a", "env": {"KEY": "${NO_SUCH_KEY}"}},
      "noisy": )" + faulty(R"("--banner", "Welcome!")") +
                             R"(,
      "off": {"command": "a", "enabled": false},
      "slow": )" + faulty(R"("--era", "legacy", "--discover", "silent")") +
                             "}}");
  write(".mcp.json", R"({"mcpServers": {"their own": )" + entry("theirs") + "}}");

  const auto ran = run("doctor --json");
  CAF_CHECK_EQUAL(ran.status, 1);
  const word_list expected[] = {
      {"command_not_found", "\"hidden\" is not on the PATH", ".local/bin/hidden"},
      {"stdout_noise", "Ready...", "stderr"},
      {"invalid_entry", "mcp.json:4", "correct the entry"},
      {"failed", "no licence", "troupe logs crashing"},
      {"unset_variable", "NO_SUCH_KEY is not set", "export NO_SUCH_KEY"},
      {"stdout_noise", "Welcome!", "stderr"},
      {"", "", ""},
      {"slow_start", "to start", ""},
      {"untrusted", "not trusted", "troupe trust 'their own'"}};
  int index = 0;
  for (const auto& each : expected) {
    const auto finding = field(ran.out, {"servers", std::to_string(index++), "findings"});
    CAF_CHECK_EQUAL(field(finding, {"0", "kind"}), each[0]);
    CHECK_CONTAINS(field(finding, {"0", "message"}), each[1]);
    CHECK_CONTAINS(field(finding, {"0", "fix"}), each[2]);
  }
  CAF_CHECK_EQUAL(read("theirs"), "");
}

CAF_TEST(each faulty server has its file named once and a fix that fits) {
  write("home/mcp.json", R"({"mcpServers": {"absent": {"command": "no-such-program"},
      "down": {"url": "http://127.0.0.1:1/mcp"}, "placed": {"command": "a", "node": "east"}},
      "nodes": {"east": "127.0.0.1:1"}})");
  const auto report = run("doctor").out;
  write("report", report);
  CAF_CHECK_EQUAL(count("report", "configured in " + file("home/mcp.json")), 3U);
  CHECK_CONTAINS(report, "fix: check that the server is running");
  CHECK_CONTAINS(report, "fix: look at it with `troupe --join");
  CAF_CHECK(report.ends_with("3 errors, 0 warnings.\n"));
}

CAF_TEST(a working server shows what its tools cost) {
  configure({{"few", {}}, {"many", {"--tools", "100"}}});
  const auto both = run("doctor --json").out;
  const auto tokens = [&](const char* index) {
    return std::stoi(field(both, {"servers", index, "tokenCount"}));
  };
  // Each has a name, a description and an empty schema, of about 70 bytes in all.
  CAF_CHECK_GREATER(tokens("1") - tokens("0"), 1500);
  CAF_CHECK_LESS(tokens("1") - tokens("0"), 2500);
  std::filesystem::remove(file("many"));
  const auto one = run("doctor few");
  CAF_CHECK_EQUAL(one.status, 0);
  CHECK_CONTAINS(one.out, "about " + std::to_string(tokens("0")) + " tokens");
  CHECK_CONTAINS(one.out, "the tool \"typed\" has an array without \"items\"");
  CAF_CHECK_EQUAL(read("many"), "");
  CAF_CHECK_EQUAL(run("doctor fwe").status, 2);
}

CAF_TEST(the tools of a deferred server do not count towards each request) {
  const auto server = [](const char* deferred) {
    return R"({"command": ")" TROUPE_BIN_DIR R"(/faulty-server", "deferred": )" +
           std::string{deferred} + '}';
  };
  write("home/mcp.json", R"({"mcpServers": {"listed": )" + server("false") + R"(, "searched": )" +
                             server("true") + "}}");
  const auto report = run("doctor --json").out;
  CAF_CHECK_GREATER(std::stoi(field(report, {"servers", "1", "tokenCount"})), 0);
  // In their place a client gets the two tools that reach them.
  agent client{attach({})};
  const auto listed = field(client.answer_to(client.send("tools/list")), {"result", "tools"});
  int expected = std::stoi(field(report, {"servers", "0", "tokenCount"}));
  int added = 0;
  for (const auto& each : troupe::protocol::json_view{std::string_view{listed}}.elements()) {
    const auto name = each.value["name"].string().value();
    if (name.starts_with("listed__")) continue;
    const auto bytes = name.size() + each.value["description"].text().size() +
                       each.value["inputSchema"].text().size();
    expected += static_cast<int>((bytes + 3) / 4);
    ++added;
  }
  CAF_CHECK_EQUAL(added, 2);
  CAF_CHECK_EQUAL(field(report, {"tokenCount"}), std::to_string(expected));
  CHECK_CONTAINS(run("doctor searched").out, " tokens, deferred\n");
}

CAF_TEST(each tool has its tokens and the suggested edit saves what it says) {
  write(".cursor/mcp.json", R"({"mcpServers": {"few": )" + entry("few") +
                                R"(, "many": {"command": ")" + faulty_program +
                                R"(", "args": ["--tools", "100"]}}})");
  const auto before = run("doctor --json --import cursor").out;
  const auto tools = field(before, {"servers", "1", "tools"});
  std::vector<std::int64_t> counts;
  for (const auto& each : troupe::protocol::json_view{std::string_view{tools}}.elements())
    counts.push_back(std::stoi(std::string{each.value["tokenCount"].text()}));
  CAF_CHECK_EQUAL(std::to_string(counts.size()), field(before, {"servers", "1", "toolCount"}));
  CAF_CHECK_EQUAL(std::to_string(std::reduce(counts.begin(), counts.end())),
                  field(before, {"servers", "1", "tokenCount"}));
  CAF_CHECK(std::ranges::is_sorted(counts, std::greater{}));

  const auto text = run("doctor --import cursor").out;
  CHECK_CONTAINS(text,
                 "  largest: " + field(tools, {"0", "name"}) + " (" + std::to_string(counts[0]));
  CHECK_CONTAINS(text, R"(set "deferred": true for "many" in )" + file("home/mcp.json"));
  write("home/mcp.json", R"({"many": {"deferred": true}})");
  const auto after = run("doctor --json --import cursor").out;
  CAF_CHECK_EQUAL(
      std::stoi(field(before, {"tokenCount"})) - std::stoi(field(after, {"tokenCount"})),
      std::stoi(field(before, {"saving", "tokenCount"})));
  CAF_CHECK_EQUAL(field(after, {"saving", "server"}), "few");
}

CAF_TEST(a server that is too small to defer can only lose a tool) {
  std::map<std::string, diagnosis::observation> seen;
  seen["s"].tools = {tool_with(R"({"title": "A larger one"})")};
  CAF_CHECK(!diagnosis::count_tokens(seen, {}).best_saving);
  seen["s"].tools.push_back(tool_with("{}"));
  seen["s"].tools.back().own_name = "small";
  CAF_CHECK_EQUAL(diagnosis::advice_for(diagnosis::count_tokens(seen, {}).best_saving.value()),
                  R"(To save about 9 tokens, add "t" to "disabledTools" for "s" in a further )"
                  "--config file.");
}

CAF_TEST(schemas that providers refuse are found and others are not ) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"oneOf": [{}]})", "\"oneOf\" at the top"},
      {R"({"properties": {"a": {"properties": {"b": {"anyOf": [{"type": "array"}]}}}}})",
       "without \"items\", which OpenAI and Gemini refuse (a.b)"},
      {R"({"properties": {"rows": {"type": "array", "items": {"type": ["object", "null"]}}}})",
       "a list of types as its \"type\", which Gemini refuses (rows)"},
      {R"({"properties": {"ids[]": {}}})", "argument name that Anthropic refuses (ids[])"},
      {R"({"properties": {"days": {"enum": [1, 7]}}})", "Gemini refuses (days)"}};
  for (const auto& [schema, message] : cases) {
    const auto found = diagnosis::examine_tool(tool_with(schema));
    CAF_REQUIRE_EQUAL(found.size(), 1U);
    CHECK_CONTAINS(found[0].what, message);
  }
  const auto both = tool_with(R"({"properties": {"a": {"type": ["array"]}}})");
  CAF_CHECK_EQUAL(diagnosis::examine_tool(both).size(), 2U);
  CAF_CHECK(diagnosis::examine_tool(tool_with(R"({"properties": {"type": {"enum": ["array"]},
      "a": {"anyOf": [{"type": "array", "items": {}}], "default": {"type": "array"}}}})"))
                .empty());
}

CAF_TEST_FIXTURE_SCOPE_END()
