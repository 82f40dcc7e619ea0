#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(listing, sandbox)

CAF_TEST(list_says_why_each_server_is_not_connected) {
  write("servers.json", R"({"mcpServers": {
    "good": {"command": ")" TROUPE_BIN_DIR R"(/faulty-server", "args": ["--era", "modern"]},
    "mute": {"command": ")" TROUPE_BIN_DIR R"(/faulty-server", "args": ["--never-answer"],
             "startupTimeoutMs": 200},
    "none": {"command": "/no/such/program"}}})");
  const auto text = run("list --config servers.json");
  CAF_CHECK_EQUAL(text.status, 1);
  CHECK_CONTAINS(text.out, "good    connected");
  CHECK_CONTAINS(text.out, "200 ms");
  CHECK_CONTAINS(text.out, "/no/such/program");

  const auto json = run("--json --config servers.json list");
  CAF_CHECK_EQUAL(json.status, 1);
  CAF_CHECK_EQUAL(field(json.out, {"servers", "0"}),
                  R"({"name":"good","transport":"stdio","status":"connected","toolCount":18,)"
                  R"("protocolVersion":"2026-07-28"})");
  CHECK_CONTAINS(field(json.out, {"servers", "1", "error"}), "200 ms");
  CAF_CHECK_EQUAL(field(json.out, {"servers", "2", "status"}), "failed");
}

CAF_TEST(a_disabled_server_fails_a_call_but_not_list) {
  write("home/mcp.json", R"({"mcpServers": {"off": {"command": "x", "enabled": false}}})");
  CAF_CHECK_EQUAL(run("list").status, 0);
  const auto call = run("call off echo --json");
  CAF_CHECK_EQUAL(call.status, 2);
  CAF_CHECK_EQUAL(field(call.out, {"error", "code"}), "server_disabled");
}

CAF_TEST(a_project_file_is_found_and_not_trusted) {
  write("project/.mcp.json", R"({"mcpServers": {"p": {"command": "x"}}})");
  CAF_CHECK_EQUAL(run("list --project project").status, 1);
  CAF_CHECK_EQUAL(run("--project project call p echo").status, 3);
}

CAF_TEST(with_no_configuration_list_says_where_to_put_one) {
  const auto empty = run("list --json");
  CAF_CHECK_EQUAL(empty.status, 0);
  CAF_CHECK_EQUAL(empty.out, "{\"servers\":[]}\n");
  CHECK_CONTAINS(empty.err, file("home/mcp.json"));
  CHECK_CONTAINS(empty.err, "troupe demo");
}

CAF_TEST(warnings_and_logs_go_to_stderr) {
  configure({{"a", {}}});
  CAF_CHECK_EQUAL(run("list").err, "");
  configure({{"a", {}}}, R"("toolTimeoutMz": 5,)");
  const auto noisy = run("list --json --log-level debug");
  CAF_CHECK_EQUAL(field(noisy.out, {"servers", "0", "status"}), "connected");
  CHECK_CONTAINS(noisy.err, "toolTimeoutMz");
  CHECK_CONTAINS(noisy.err, " a: ");
  CHECK_CONTAINS(run("list --log-level warn1ng").err, R"(did you mean "warning")");
}

CAF_TEST(the_log_level_hides_warnings_and_is_checked_by_every_command) {
  configure({}, R"("toolTimeoutMz": 5,)");
  for (const std::string line : {"list", "config list", "doctor", "serve --stdio"}) {
    CHECK_CONTAINS(run(line).err, "toolTimeoutMz");
    CAF_CHECK_EQUAL(run(line + " --log-level error").err.find("toolTimeoutMz"), std::string::npos);
  }
  for (const std::string line : {"doctor", "daemon status", "adopt --dry-run"})
    CHECK_CONTAINS(run(line + " --log-level loud").err, "--log-level takes");
}

CAF_TEST(servers_that_only_another_host_has_are_pointed_out) {
  write(".cursor/mcp.json", R"({"mcpServers": {"db": {"command": "x"}}})");
  write("project/.mcp.json", R"({"mcpServers": {"p": {"command": "x"}}})");
  const auto said = [&](const std::string& line) { return run(line + " --project project").err; };
  for (const auto* line : {"list", "doctor"}) CHECK_CONTAINS(said(line), "1 server: db");
  for (const auto* line : {"call db echo", "logs db", "doctor db"})
    CHECK_CONTAINS(said(line), "Cursor has one of that name, which `--import cursor` adds");
  CAF_CHECK_EQUAL(said("logs nobody").find("--import"), std::string::npos);
  CAF_CHECK_EQUAL(said("doctor --import codex"), "");
  configure({{"own", {}}});
  CAF_CHECK_EQUAL(said("list"), "");
}

CAF_TEST(each_record_of_a_gateway_is_one_line) {
  configure({{"a", {"--stderr", "last words", "--exit", "3"}}});
  process gateway{troupe({"serve", "--stdio"})};
  CHECK_CONTAINS(lines_of(gateway.wait_for_error("last words")).back(), "Z a: failed: exited");
}

CAF_TEST(usage_and_configuration_errors_are_json_lines_too) {
  write("broken.json", "{");
  for (const auto& [line, code] :
       std::map<std::string, std::string>{{"lsit --json", "usage"},
                                          {"--json", "usage"},
                                          {"list --json --config broken.json", "config"},
                                          {"tools nobody --json", "unknown_server"}}) {
    const auto failed = run(line);
    CAF_CHECK_EQUAL(failed.status, 2);
    CAF_CHECK_EQUAL(field(failed.out, {"error", "code"}), code);
    CAF_CHECK_EQUAL(field(failed.out, {"error", "delivery"}), "not_sent");
  }
}

CAF_TEST(version_and_help_need_no_configuration) {
  write("home/mcp.json", "{");
  CAF_CHECK(run("--version")
                .out.starts_with("troupe " + field(run("list --version --json").out, {"version"})));
  CHECK_CONTAINS(run("--help").out, "reconnect");
  CAF_CHECK_EQUAL(run("call -h").out, run("help call").out);
  CAF_CHECK_EQUAL(run("").status, 2);
}

CAF_TEST(tools_shows_signatures_or_whole_definitions) {
  configure({{"a", {}}, {"b", {"--exit", "3"}}});
  const auto text = run("tools");
  CAF_CHECK_EQUAL(text.status, 0);
  CHECK_CONTAINS(text.out, "  echo(text: string)\n      The echo tool.\n");
  CHECK_CONTAINS(text.err, "b failed");

  const auto found = run("tools --search ECHO --json").out;
  CAF_CHECK_EQUAL(field(found, {"tools", "0", "name"}), "mcp__a__echo");
  CAF_CHECK_EQUAL(field(found, {"tools", "0", "server"}), "a");
  CAF_CHECK_EQUAL(field(found, {"tools", "0", "tool"}), "echo");
  CAF_CHECK_EQUAL(field(found, {"tools", "0", "inputSchema", "required"}), R"(["text"])");
  CAF_CHECK_EQUAL(field(found, {"tools", "0", "annotations", "readOnlyHint"}), "true");
  CAF_CHECK_EQUAL(field(found, {"tools", "1"}), "");
  CAF_CHECK_EQUAL(run("tools b").status, 4);
}

CAF_TEST(a_search_shows_the_best_tools_first_whatever_their_server) {
  configure({{"a", {}}, {"zebra", {}}});
  const auto all = run("tools --search 'echoing zebras'");
  CAF_CHECK(all.out.starts_with("zebra\n  echo("));
  CHECK_CONTAINS(all.err, "that matched less well");
  const auto one = run("tools a --search 'echoing zebras' --json").out;
  CAF_CHECK_EQUAL(field(one, {"tools", "0", "name"}), "mcp__a__echo");
  CAF_CHECK_EQUAL(field(one, {"tools", "1"}), "");
}

CAF_TEST(a_server_that_is_held_back_offers_its_cached_tools) {
  configure({{"slow", {"--gate", file("gate")}}});
  write("gate", "");
  CAF_REQUIRE_EQUAL(run("list").status, 0);
  std::filesystem::remove(file("gate"));
  CHECK_CONTAINS(run("tools").out, "echo(text: string)");
  CHECK_CONTAINS(run("tools slow").out, "echo(text: string)");

  process shell{troupe({"shell", "--json"})};
  shell.write("tools --search echo\nstatus\ncall slow echo text=through\n");
  CAF_CHECK_EQUAL(field(shell.read_line().value(), {"tools", "0", "tool"}), "echo");
  CAF_CHECK_EQUAL(field(shell.read_line().value(), {"servers", "0", "status"}), "connecting");
  write("gate", "");
  CAF_CHECK_EQUAL(field(shell.read_line().value(), {"content", "0", "text"}), "through");
}

CAF_TEST(deferred_tools_are_left_out_but_can_be_found_and_called) {
  write("home/mcp.json", R"({"mcpServers": {"d": {"deferred": true,
    "command": ")" TROUPE_BIN_DIR R"(/faulty-server"}}})");
  const auto all = run("tools");
  CAF_CHECK_EQUAL(all.out, "");
  CHECK_CONTAINS(all.err, "18 deferred tools");
  CHECK_CONTAINS(run("tools --search echo").out, "echo(");
  CHECK_CONTAINS(run("tools d").out, "echo(");
  CAF_CHECK_EQUAL(run("call d echo text=hi").out, "hi\n");
}

CAF_TEST(naming_a_server_starts_only_that_one) {
  configure({{"a", {}}, {"b", {}}});
  CAF_CHECK_EQUAL(run("tools a").status, 0);
  CAF_CHECK_EQUAL(run("call a pid").status, 0);
  CAF_CHECK_EQUAL(field(run("reconnect a --json").out, {"servers", "0", "status"}), "connected");
  CAF_CHECK(!std::filesystem::exists(file("b")));
}

CAF_TEST_FIXTURE_SCOPE_END()
