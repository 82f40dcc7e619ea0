#include "apps/troupe/migration/adopt/plan.hpp"
#include "tests/apps/migration/host_samples.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;
namespace adoption = troupe::cli::adoption;

namespace {

struct wrapping_fixture : temp_dir {
  adoption::file_plan plan(const std::string& host, bool undoes = false) const {
    return make_plan({troupe::configuration::find_host(host), path() / "file", undoes, "troupe"},
                     records);
  }

  std::string apply(const std::string& host, bool undoes = false) const {
    const auto made = plan(host, undoes);
    CAF_CHECK_EQUAL(made.problem, "");
    apply_plan(made, records).value();
    return read("file");
  }

  /// Also checks that taking the wrapper away gives the same bytes, with no backup to help.
  std::string adopted(const std::string& host, const std::string& bytes) const {
    write("file", bytes);
    auto result = apply(host);
    CAF_CHECK(!plan(host).has_changes());
    std::filesystem::remove(records.backup_path(path() / "file"));
    CAF_CHECK_EQUAL(apply(host, true), bytes);
    return result;
  }

  adoption::adoption_record_store records{path() / "state"};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(texts, wrapping_fixture)

CAF_TEST(every sample is wrapped and unwrapped however it was saved) {
  for (const auto& sample : host_samples) {
    for (const auto& [form, bytes] : saved_forms(sample)) {
      CAF_MESSAGE(sample.file << ", " << form);
      const auto before = troupe::configuration::decode(bytes, "").value();
      const auto after = troupe::configuration::decode(adopted(sample.host, bytes), "").value();
      CHECK_CONTAINS(after.text, "\"attach\"");
      CAF_CHECK(after.saved_as == before.saved_as);
    }
  }
}

CAF_TEST(only the command line changes in json) {
  const std::pair<std::string, std::string> cases[] = {
      {R"({"command": "\u0061", /* why */ "args": ["${X}",], "env": {"K": "v"}, "cwd": "d"})",
       R"({"command": "troupe", /* why */ "args": ["attach", "s", "--", "\u0061", "${X}",], "env": {"K": "v"}, "cwd": "d"})"},
      {R"({"args": [ ], "command": "a"})",
       R"({"args": ["attach", "s", "--", "a" ], "command": "troupe"})"},
      {"{\r\n\t\"command\": \"a\"\r\n}",
       "{\r\n\t\"command\": \"troupe\",\r\n\t\"args\": [\"attach\", \"s\", \"--\", \"a\"]\r\n}"},
      {"{\"command\": \"a\", \"args\": [\n  8080\n]}",
       "{\"command\": \"troupe\", \"args\": [\n  \"attach\", \"s\", \"--\", \"a\",\n  8080\n]}"}};
  for (const auto& [before, after] : cases)
    CAF_CHECK_EQUAL(adopted("cursor", R"({"mcpServers": {"s": )" + before + "}}"),
                    R"({"mcpServers": {"s": )" + after + "}}");
  CAF_CHECK_EQUAL(
      adopted("opencode", R"({"mcp": {"s": {"type": "local", "command": ["a"]}}})"),
      R"({"mcp": {"s": {"type": "local", "command": ["troupe", "attach", "s", "--", "a"]}}})");
  CAF_CHECK_EQUAL(
      adopted("zed", R"({"context_servers": {"s": {"command": {"path": "a"}}}})"),
      R"({"context_servers": {"s": {"command": {"path": "troupe", "args": ["attach", "s", "--", "a"]}}}})");
}

CAF_TEST(only the command line changes in toml) {
  const std::pair<std::string, std::string> cases[] = {
      {"[mcp_servers.s]\n  command = 'a' # why\nenabled = true",
       "[mcp_servers.s]\n  command = \"troupe\" # why\n  args = [\"attach\", \"s\", \"--\", "
       "'a']\nenabled = true"},
      {"mcp_servers.\"é\".command = '''a'''",
       "mcp_servers.\"é\".command = \"troupe\"\nmcp_servers.\"é\".args = [\"attach\", \"é\", "
       "\"--\", '''a''']"},
      {R"(mcp_servers = { s = { env = { K = "ü€" }, command = "a\"b" } })",
       R"(mcp_servers = { s = { env = { K = "ü€" }, command = "troupe", args = ["attach", "s", "--", "a\"b"] } })"},
      {"[mcp_servers.s]\nargs = []\ncommand = \"a\"\n",
       "[mcp_servers.s]\nargs = [\"attach\", \"s\", \"--\", \"a\"]\ncommand = \"troupe\"\n"}};
  for (const auto& [before, after] : cases) CAF_CHECK_EQUAL(adopted("codex", before), after);
}

CAF_TEST(what would not work as before is left alone with the reason) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("s": {"url": "http://localhost/"})", "remote"},
      {R"("s": {"command": "a", "sandboxEnabled": true})", "sandbox"},
      {R"("s": {"command": "a", "dev": {}})", "development"},
      {R"("s": {"command": "a", "args": 1})", "invalid"},
      {R"("s": {"command": "npx -y a"})", "whole command line"},
      {R"("s": {"command": "cmd", "args": ["/c", "a"]})", "Windows"},
      {R"("s": {"command": "~/a"})", "~"},
      {R"("s": {"command": "troupe", "args": ["attach"]})", "it is Troupe"},
      {R"("s": {"command": "a", "env": {"HOME": "/"}})", "HOME"},
      {R"("s": {"command": "a", "env": {"PATH": "/"}})", "PATH"},
      {R"("s": {"command": "troupe", "args": ["--json", "attach", "s", "--", "a"]})", "already"},
      {R"("--s": {"command": "a"})", "its name"},
      {R"("${env:S}": {"command": "a"})", "its name"}};
  for (const auto& [entry, reason] : cases) {
    write("file", R"({"servers": {)" + entry + "}}");
    const auto made = plan("vscode");
    CAF_CHECK(!made.has_changes());
    CHECK_CONTAINS(made.entries.at(0).reason, reason);
  }
}

CAF_TEST(an undo keeps what has changed since and what was wrapped by hand) {
  const std::string by_hand = R"("h": {"command": "troupe", "args": ["attach", "h", "--", "x"]})";
  write("file", R"({"mcpServers": {"a": {"command": "a", "args": ["1"]}, )" + by_hand + "}}");
  write("file", replacing(replacing(apply("cursor"), "\"1\"", "\"2\""), "}}}",
                          R"(}, "b": {"command": "b"}}})"));
  CHECK_CONTAINS(apply("cursor"), R"("attach", "b")");
  CAF_CHECK_EQUAL(apply("cursor", true),
                  R"({"mcpServers": {"a": {"command": "a", "args": ["2"]}, )" + by_hand +
                      R"(, "b": {"command": "b"}}})");
  CAF_CHECK(!std::filesystem::exists(records.folder()));
}

CAF_TEST(an undo follows a file that its host has formatted again) {
  write("file", R"({"mcpServers": {"a": {"command": "a", "args": ["1"]}, "b": {"command": "b"}}})");
  write("file", replacing(apply("cursor"), ", ", ",\n  "));
  CAF_CHECK_EQUAL(apply("cursor", true),
                  "{\"mcpServers\": {\"a\": {\"command\": \"a\",\n  \"args\": [\"1\"]},\n  \"b\": "
                  "{\"command\": \"b\"}}}");
}

CAF_TEST(a file that changes during the question gets only what was shown) {
  const std::string text = R"({"count": 1, "mcpServers": {"a": {"command": "a"}}})";
  write("file", text);
  const auto shown = plan("cursor");
  const auto other = replacing(text, "\"a\"}", "\"b\"}");
  write("file", other);
  CHECK_CONTAINS(apply_plan(shown, records).error().message, "changed meanwhile");
  CAF_CHECK_EQUAL(read("file"), other);
  write("file", replacing(text, "1", "2"));
  apply_plan(shown, records).value();
  CAF_CHECK_EQUAL(read("file"), replacing(shown.after, "1", "2"));
  CAF_CHECK_EQUAL(apply("cursor", true), replacing(text, "1", "2"));
}

CAF_TEST(adopting again follows a troupe that has moved) {
  const std::string text = R"({"mcpServers": {"a": {"command": "a"}}})";
  const auto file = write("file", text);
  const auto* cursor = troupe::configuration::find_host("cursor");
  apply_plan(make_plan({cursor, file, false, path() / "gone/troupe"}, records), records).value();
  CHECK_CONTAINS(apply("cursor"), R"("command": "troupe", "args": ["attach", "a", "--", "a"])");
  CAF_CHECK_EQUAL(apply("cursor", true), text);
}

CAF_TEST_FIXTURE_SCOPE_END()
