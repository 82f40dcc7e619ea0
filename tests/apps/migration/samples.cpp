#include <set>

#include "apps/troupe/output/entries.hpp"
#include "protocol/json/view.hpp"
#include "protocol/json/writer.hpp"
#include "tests/apps/daemon/fixture.hpp"
#include "tests/apps/migration/host_samples.hpp"
#include "tests/support/test.hpp"

using namespace troupe::test;

namespace {

using line_set = std::set<std::string>;

line_set expected_of(const host_sample& sample) {
  const auto text = sample.read(sample.file.substr(0, sample.file.find('.')) + ".expected.txt");
  line_set lines;
  for (const auto& line : lines_of(text))
    if (!line.starts_with('#')) lines.insert(line);
  return lines;
}

/// An entry of `config list --json` as a line of an `.expected.txt`.
std::string as_expected(const std::string& entry) {
  const auto command = field(entry, {"command"});
  const auto args = field(entry, {"args"});
  auto target = field(entry, {"url"});
  if (!command.empty())
    target =
        '[' + troupe::protocol::json_string(command) + (args == "[]" ? "]" : ',' + args.substr(1));
  return field(entry, {"name"}) + '\t' + field(entry, {"transport"}) + '\t' +
         (target.empty() ? "-" : target) + '\t' + field(entry, {"enabled"});
}

struct samples_fixture : daemon_sandbox {
  /// The sample of `~/.claude.json` is meant to be seen from this folder.
  std::string from_here(const std::string& text) const {
    return replacing(text, "/home/dev/shop\"", path().string() + '"');
  }

  static std::string with_json(const outcome& ran) {
    CAF_CHECK_EQUAL(ran.status, 0);
    return ran.out;
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(host_files, samples_fixture)

CAF_TEST(each sample gives what is expected of it however it was saved) {
  for (const auto& sample : host_samples) {
    for (const auto& [form, bytes] : saved_forms(sample)) {
      CAF_MESSAGE(sample.file << ", " << form);
      const auto here = troupe::configuration::decode(bytes, "").value();
      // The name gives nothing away, so the shape has to.
      const auto given = write("given", encode(from_here(here.text), here.saved_as));
      const auto loaded = troupe::load_config({path(), {given}, troupe::string_map{}}).value();
      line_set lines;
      for (const auto& each : loaded.servers) {
        lines.insert(as_expected(troupe::cli::entry_json(each, {})));
        CAF_CHECK_EQUAL(each.imported_from, sample.host);
      }
      CAF_CHECK_EQUAL(lines, expected_of(sample));
    }
  }
}

CAF_TEST(a state file seen from elsewhere gives the servers of the user) {
  write(".claude.json", host_samples[1].bytes());
  const auto listed = with_json(run("config list --format claude-code --json"));
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "enabled"}), "true");
  CAF_CHECK_EQUAL(field(listed, {"servers", "1", "args", "1"}), "--read-only");
  CAF_CHECK_EQUAL(field(listed, {"servers", "2", "name"}), "tickets");
  CAF_CHECK_EQUAL(field(listed, {"servers", "3"}), "");
}

CAF_TEST(the format option chooses the reader) {
  write("plain.json", R"({"mcpServers": {"s": {"url": "http://localhost/", "timeout": 5}}})");
  const auto listed = with_json(run("config list --config plain.json --format cline --json"));
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "transport"}), "sse");
  CAF_CHECK_EQUAL(field(listed, {"servers", "0", "toolTimeoutMs"}), "5000");
  const auto mistyped = run("config list --format clin");
  CAF_CHECK_EQUAL(mistyped.status, 2);
  CHECK_CONTAINS(mistyped.err, "did you mean \"cline\"");
}

CAF_TEST(an empty list points to the servers of other hosts and they can be used) {
  const auto text = R"({"mcpServers": {"db": )" + entry("db") + "}}";
  write(".cursor/mcp.json", text);
  const auto empty = run("list");
  CHECK_CONTAINS(empty.err, "cursor          1 server: db");
  CHECK_CONTAINS(empty.err, "troupe list --import all");
  CHECK_CONTAINS(empty.err, "troupe adopt");
  CAF_CHECK_EQUAL(read("db"), "");

  CAF_CHECK_EQUAL(run("--import zed,cursor call db echo text=hi").out, "hi\n");
  CAF_CHECK_EQUAL(agent{attach({"--import", "cursor", "db"})}.call("echo", R"({"text":"a"})"), "a");
  CHECK_CONTAINS(run("remove db --import all").err, "is imported from");
  write(".vscode/mcp.json", R"({"servers": {}})");
  CHECK_CONTAINS(run("add x --config .vscode/mcp.json -- y").err, "format of VS Code");
  CAF_CHECK_EQUAL(read(".cursor/mcp.json"), text);
}

CAF_TEST(an imported server is switched in the file of the user) {
  const auto text =
      R"({"mcpServers": {"off": {"command": "a", "disabled": true}, "db": )" + entry("db") + "}}";
  write(".cursor/mcp.json", text);
  CAF_CHECK_EQUAL(field(run("disable db --import cursor --json").out, {"file"}),
                  file("home/mcp.json"));
  CHECK_CONTAINS(run("call db pid --import cursor").err, "is disabled");
  CAF_CHECK_EQUAL(run("enable db").status, 0);
  CAF_CHECK_EQUAL(run("call db echo text=hi --import cursor").out, "hi\n");
  CHECK_CONTAINS(run("enable off --import cursor").err, "that host has it switched off");
  CHECK_CONTAINS(run("disable db --config .cursor/mcp.json").err, "as the last --config");
  CAF_CHECK_EQUAL(read(".cursor/mcp.json"), text);
}

CAF_TEST(overlays apply to commands and attached clients and the one of a project once trusted) {
  write(".cursor/mcp.json", R"({"mcpServers": {"db": )" + entry("db") + "}}");
  write("home/mcp.json", R"({"import": ["cursor"], "db": {"disabledTools": ["pid"]}})");
  write(".troupe/mcp.json", R"({"db": {"disabledTools": ["echo"]}})");
  CAF_CHECK_EQUAL(run("call db pid").status, 2);
  CAF_CHECK_EQUAL(run("call db echo text=hi").out, "hi\n");
  const auto review = run("trust --yes");
  CHECK_CONTAINS(review.out, R"(disabledTools: ["echo"])");
  CHECK_CONTAINS(review.out, "changes   the entry of this name in \"" + file(".cursor/mcp.json"));
  CAF_CHECK_EQUAL(run("trust --yes").err, "");
  CAF_CHECK_EQUAL(run("call db echo text=hi").status, 2);
  agent client{attach({"db"})};
  const auto tools = client.answer_to(client.send("tools/list"));
  CHECK_CONTAINS(tools, R"("name":"env")");
  CAF_CHECK_EQUAL(tools.find(R"("name":"echo")"), std::string::npos);
  CAF_CHECK_EQUAL(tools.find(R"("name":"pid")"), std::string::npos);
}

CAF_TEST(an entry of the project stays trusted under an overlay of the user) {
  write(".mcp.json", R"({"mcpServers": {"db": )" + entry("db") + "}}");
  run("trust --yes");
  write("home/mcp.json", R"({"db": {"deferred": true}})");
  for (const auto* line : {"disable db", "enable db"}) CAF_CHECK_EQUAL(run(line).status, 0);
  const auto listed = field(run("config list --json").out, {"servers"});
  for (const auto* key : {"trusted", "deferred", "enabled"})
    CAF_CHECK_EQUAL(field(listed, {"0", key}), "true");
  CAF_CHECK_EQUAL(field(listed, {"1"}), "");
}

CAF_TEST(a warning about an import is not repeated by every command) {
  write(".cursor/mcp.json", R"({"mcpServers": {"db": )" + entry("db") + "}}");
  write(".codex/config.toml", "[broken");
  write("home/mcp.json", R"({"import": ["all"]})");
  for (const auto* line : {"call db pid", "tools"}) CAF_CHECK_EQUAL(run(line).err, "");
  CHECK_CONTAINS(run("list").err, "`troupe doctor` has 1 warning about the files of imported");
  for (const auto* line : {"doctor", "config list"}) CHECK_CONTAINS(run(line).err, "config.toml:1");
}

CAF_TEST(a server runs on while the file of its host is half saved) {
  write(".cursor/mcp.json", R"({"mcpServers": {"db": )" + entry("db") + "}}");
  process shell{troupe({"shell", "--json", "--import", "cursor"})};
  const auto ask = [&](const std::string& line) {
    shell.write(line + '\n');
    return shell.read_line().value();
  };
  const auto first = ask("call db pid");
  CHECK_CONTAINS(first, "content");
  write(".cursor/mcp.json", R"({"mcpServers": {"db": )");
  ask("reload");
  CAF_CHECK_EQUAL(ask("call db pid"), first);
  write(".cursor/mcp.json", "{}");
  ask("reload");
  CHECK_CONTAINS(ask("call db pid"), "error");
  shell.close_input();
  shell.wait();
}

CAF_TEST_FIXTURE_SCOPE_END()
