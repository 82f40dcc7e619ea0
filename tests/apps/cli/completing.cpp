#include <filesystem>

#include "tests/apps/support/sandbox.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

CAF_TEST_FIXTURE_SCOPE(completing, sandbox)

CAF_TEST(a_command_line_is_completed_without_starting_a_server) {
  configure({{"files", {}}, {"other", {}}});
  write("named.json", R"({"mcpServers": {"named": {"command": "x"}}})");
  for (const auto& [line, words] :
       std::map<std::string, std::string>{{"troupe pro", "prompt\nprompts\n"},
                                          {"troupe sco", ""},
                                          {"troupe --json logs ", "files\nother\n"},
                                          {"troupe --config named.json call ", "named\n"},
                                          {"troupe list --pro", "--project\n"},
                                          {"troupe add x --to s", "shared\n"},
                                          {"troupe add x -- npx --", ""},
                                          {"troupe config ", "list\n"}})
    CAF_CHECK_EQUAL(run("complete -- '" + line + '\'').out, words);
  CAF_CHECK(!std::filesystem::exists(file("files")));
}

CAF_TEST(bash_quotes_a_name_before_it_inserts_it) {
  write(".mcp.json", R"json({"mcpServers": {"a:$(b) c": {"command": "x"}}})json");
  auto bash = troupe({});
  bash.argv = {"bash", "-c",
               "source " TROUPE_SOURCE_DIR
               "/apps/troupe/completions/troupe.bash\n"
               "COMP_LINE='troupe trust a:' COMP_POINT=15\n"
               "_troupe " TROUPE_BIN_DIR
               "/troupe '' :\n"
               "echo \"${COMPREPLY[@]}\""};
  CAF_CHECK_EQUAL(troupe::test::run(bash).out, "\\$\\(b\\)\\ c\n");
}

CAF_TEST_FIXTURE_SCOPE_END()
