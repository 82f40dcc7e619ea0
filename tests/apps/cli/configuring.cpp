#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(configuring, sandbox)

CAF_TEST(an_added_server_runs_with_its_arguments_and_variables) {
  const auto added = run("add a --env GREETING=a=b --json -- " TROUPE_BIN_DIR
                         "/faulty-server --banner --json --stderr --");
  CAF_CHECK_EQUAL(field(added.out, {"file"}), file("home/mcp.json"));
  CAF_CHECK_EQUAL(field(run("config list --json").out, {"servers", "0", "args"}),
                  R"(["--banner","--json","--stderr","--"])");
  CAF_CHECK_EQUAL(run("call a env name=GREETING").out, "a=b\n");
}

CAF_TEST(add_refuses_what_it_cannot_do_and_leaves_the_file) {
  run("add a -- first");
  const auto before = read("home/mcp.json");
  for (const auto& [line, cause] : std::map<std::string, std::string>{
           {"add a -- second", "already"},
           {"add b https://example.com:0/mcp", "has a port that"},
           {"add b https://example.com/mcp more", "nothing may follow"},
           {"add b https://example.com/mcp --env A=b", "takes --header"},
           {"add b https://example.com/mcp --header secret", "NAME: VALUE"},
           {"add b npx server", "put -- before"},
           {"add b npx -y", "-- COMMAND"},
           {"add b --", "COMMAND is missing"},
           {"add b --env K -- x", "NAME=VALUE"},
           {"add b --to projet -- x", "did you mean"},
           {"add b --to user --config c.json -- x", "give one"}}) {
    const auto refused = run(line);
    CAF_CHECK_EQUAL(refused.status, 2);
    CHECK_CONTAINS(refused.err, cause);
  }
  CAF_CHECK_EQUAL(read("home/mcp.json"), before);
}

CAF_TEST(add_writes_to_the_chosen_file) {
  CHECK_CONTAINS(run("add p --to project -- one").err, "troupe trust");
  run("add s --to shared -- two");
  run("add c --config new.json -- three");
  CHECK_CONTAINS(read(".troupe/mcp.json"), "one");
  CHECK_CONTAINS(read(".mcp.json"), "two");
  CHECK_CONTAINS(read("new.json"), "three");
  CAF_CHECK(!std::filesystem::exists(file("home/mcp.json")));
}

CAF_TEST(a_relative_program_is_made_absolute_for_the_users_file) {
  write("bin/server", "");
  run("add a -- bin/server");
  CHECK_CONTAINS(read("home/mcp.json"), file("bin/server"));
}

CAF_TEST(edits_go_to_the_file_that_defines_the_entry) {
  const std::string first = R"({"mcpServers": {"a": {"command": "x"}}})";
  write("1.json", first);
  write("2.json", "// Mine.\n" + first);
  const std::string both = " a --config 1.json --config 2.json";
  CAF_CHECK_EQUAL(run("disable" + both).status, 0);
  CHECK_CONTAINS(read("2.json"), R"("enabled": false)");
  CAF_CHECK_EQUAL(run("enable" + both).status, 0);
  CHECK_CONTAINS(read("2.json"), R"("enabled": true)");
  CHECK_CONTAINS(run("remove" + both).err, "now means the entry in " + file("1.json"));
  CAF_CHECK(read("2.json").starts_with("// Mine.\n"));
  CAF_CHECK_EQUAL(read("1.json"), first);
  CAF_CHECK_EQUAL(field(run("remove a --json").out, {"error", "code"}), "unknown_server");
}

CAF_TEST(the_shell_follows_an_edit_at_once) {
  const auto lines =
      lines_of(run("shell --json", "add a -- " TROUPE_BIN_DIR "/faulty-server\ncall a echo text=1\n"
                                   "disable a\ncall a pid\nenable a\ncall a echo text=2\n"
                                   "remove a\nstatus\nreload\n")
                   .out);
  CAF_REQUIRE_EQUAL(lines.size(), 9U);
  CAF_CHECK_EQUAL(field(lines[1], {"content", "0", "text"}), "1");
  CAF_CHECK_EQUAL(field(lines[3], {"error", "code"}), "server_disabled");
  CAF_CHECK_EQUAL(field(lines[5], {"content", "0", "text"}), "2");
  CAF_CHECK_EQUAL(lines[7], R"({"servers":[]})");
  CAF_CHECK_EQUAL(field(lines[8], {"reloaded"}), "true");
}

CAF_TEST(the_demo_edits_no_file) {
  CHECK_CONTAINS(run("demo", "add a -- x\n").err, "do not come from a configuration file");
  CAF_CHECK(!std::filesystem::exists(file("home/mcp.json")));
}

CAF_TEST(outside_the_shell_reload_only_checks) {
  configure({{"a", {}}});
  CHECK_CONTAINS(run("reload").out, "Checked 1 file with 1 server");
  CAF_CHECK(!std::filesystem::exists(file("a")));
  write("home/mcp.json", R"({"mcpServers": {"a": {"command": 5}}})");
  CAF_CHECK_EQUAL(field(run("reload --json").out, {"error", "code"}), "config");
}

CAF_TEST(config_list_masks_secrets_and_runs_nothing) {
  write("home/mcp.json", R"({"mcpServers": {"bad": {}, "a": {"command": "${HOME}/x", "colour": 1,
    "args": ["--token", "hunter2hunter2"], "env": {"KEY": "hunter3", "B": "!touch ran"}}}})");
  const auto json = run("config list --json").out;
  CAF_CHECK_EQUAL(field(json, {"servers", "0", "command"}), "${HOME}/x");
  CAF_CHECK_EQUAL(field(json, {"servers", "0", "args"}), R"(["--token","***"])");
  CAF_CHECK_EQUAL(field(json, {"servers", "0", "source"}), file("home/mcp.json"));
  CAF_CHECK_EQUAL(field(json, {"servers", "1", "transport"}), "none");
  CHECK_CONTAINS(field(json, {"servers", "1", "error"}), "command");
  CHECK_CONTAINS(field(json, {"warnings", "0"}), "colour");
  const auto text = run("config list").out;
  CHECK_CONTAINS(text, R"("KEY": "***")");
  CAF_CHECK_EQUAL((json + text).find("hunter"), std::string::npos);
  CAF_CHECK(!std::filesystem::exists(file("ran")));
}

CAF_TEST(a_projects_links_cannot_lead_an_edit_out_of_it) {
  namespace fs = std::filesystem;
  const temp_dir outside;
  const std::string before = R"({"mcpServers": {"a": {"command": "x"}}})";
  const auto refuses = [&](const std::string& line) {
    const auto refused = run(line);
    CAF_CHECK_NOT_EQUAL(refused.status, 0);
    CHECK_CONTAINS(refused.err, "leads out of the project");
  };
  fs::create_directory_symlink(outside.path(), file(".troupe"));
  refuses("add b --to project -- x");
  fs::create_symlink("missing/../.troupe/new.json", file(".mcp.json"));
  refuses("add b --to shared -- x");
  CAF_CHECK(fs::is_empty(outside.path()));

  outside.write("mcp.json", before);
  for (const auto* line : {"remove a", "enable a", "disable a"}) refuses(line);
  CAF_CHECK_EQUAL(outside.read("mcp.json"), before);
}

CAF_TEST(a_link_within_the_project_is_followed) {
  std::filesystem::create_symlink("tools/servers.json", file(".mcp.json"));
  CAF_CHECK_EQUAL(run("add a --to shared -- one").status, 0);
  CAF_CHECK_EQUAL(run("disable a").status, 0);
  CHECK_CONTAINS(read("tools/servers.json"), "false");
}

CAF_TEST_FIXTURE_SCOPE_END()
