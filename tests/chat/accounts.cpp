// What a real engine's program is started with, seen by a script in its place.

#include "tests/chat/support/puppet.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/test.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct accounts_fixture : puppet_show {
  accounts_fixture() {
    for (const auto* name : {"claude", "opencode"})
      start_as(name, "env >" + (home.path() / "seen").string() + "; exit 1");
    std::filesystem::create_directories(home.path() / "accounts/claude/office");
    std::filesystem::create_directories(home.path() / "accounts/opencode/office");
  }

  /// The values of those among `names` that the engine gets, run together.
  std::string seen_by(const chat_options& options, std::initializer_list<std::string> names) {
    restart();
    say(start(options), "go");
    const auto seen = '\n' + home.read("seen");
    std::string values;
    for (const auto& name : names)
      if (const auto at = seen.find('\n' + name + '='); at != std::string::npos) {
        const auto begin = at + name.size() + 2;
        values += seen.substr(begin, seen.find('\n', begin) - begin);
      }
    return values;
  }

  std::string start_of_opencode() const { return refusal_of(chats->start({.engine = "opencode"})); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(accounts, accounts_fixture)

CAF_TEST(the login of a named account wins over the variables of the shell) {
  const std::initializer_list<std::string> claudes{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
                                                   "CLAUDE_CODE_OAUTH_TOKEN",
                                                   "CLAUDE_CODE_USE_BEDROCK"};
  const std::initializer_list<std::string> opencodes{"ANTHROPIC_API_KEY", "OPENAI_API_KEY",
                                                     "GITHUB_TOKEN", "AWS_PROFILE",
                                                     "OPENCODE_AUTH_CONTENT"};
  for (const auto& names : {claudes, opencodes})
    for (const auto& name : names) (*setup.environment)[name] = "s";
  CAF_CHECK_EQUAL(seen_by({"claude"}, claudes), "ssss");
  CAF_CHECK_EQUAL(seen_by({"opencode"}, opencodes), "sssss");
  CAF_CHECK_EQUAL(seen_by({"claude", {}, "office"}, claudes), "");
  CAF_CHECK_EQUAL(seen_by({"claude", {}, "office"}, {"GITHUB_TOKEN"}), "s");
  CAF_CHECK_EQUAL(seen_by({"opencode", {}, "office"}, opencodes), "");

  setup.settings.accounts["office"].env = {{"COLOUR", "red"}};
  CAF_CHECK_EQUAL(seen_by({"claude", {}, "office"}, claudes), "ssss");
  home.write("accounts/claude/office/.credentials.json", q("{'claudeAiOauth':{}}"));
  setup.settings.engines["claude"].env = {{"ANTHROPIC_API_KEY", "engine's"}};
  CAF_CHECK_EQUAL(seen_by({"claude", {}, "office"}, claudes), "");
  setup.settings.accounts["office"].env = {{"OPENAI_API_KEY", "own"}};
  CAF_CHECK_EQUAL(seen_by({"opencode", {}, "office"}, opencodes), "own");
}

CAF_TEST(the login of an account does not go to the endpoint of the shell) {
  const auto check = [&](const std::string& kind, std::initializer_list<std::string> names) {
    for (const auto& name : names) (*setup.environment)[name] = "s";
    CAF_CHECK_EQUAL(seen_by({kind}, names), "sssss");
    CAF_CHECK_EQUAL(seen_by({kind, {}, "office"}, names), "");
    setup.settings.engines[kind].env = {{"ANTHROPIC_BASE_URL", "engine's"}};
    CAF_CHECK_EQUAL(seen_by({kind, {}, "office"}, names), "engine's");
    setup.settings.accounts["own"].env = {{"ANTHROPIC_API_KEY", "k"},
                                          {"ANTHROPIC_BASE_URL", "own"}};
    CAF_CHECK_EQUAL(seen_by({kind, {}, "own"}, names), "own");
  };
  check("claude", {"ANTHROPIC_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE",
                   "CLAUDE_CODE_API_BASE_URL", "CLAUDE_CODE_CUSTOM_OAUTH_URL"});
  check("opencode", {"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GITLAB_INSTANCE_URL",
                     "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"});
}

CAF_TEST(a key in the env of an engine does not go to the endpoint of the shell) {
  const std::initializer_list<std::string> names{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"};
  (*setup.environment)["ANTHROPIC_BASE_URL"] = "shell's";
  setup.settings.accounts["plain"].env = {{"COLOUR", "red"}};
  for (const auto* kind : {"claude", "opencode"}) {
    setup.settings.engines[kind].env = {{"COLOUR", "blue"}};
    CAF_CHECK_EQUAL(seen_by({kind}, names), "shell's");
    setup.settings.engines[kind].env = {{"ANTHROPIC_API_KEY", "engine's"}};
    CAF_CHECK_EQUAL(seen_by({kind}, names), "engine's");
    CAF_CHECK_EQUAL(seen_by({kind, {}, "plain"}, names), "engine's");
  }
}

CAF_TEST(the files of a project choose neither the endpoint nor the account) {
  const auto variables = q("{'env':{'ANTHROPIC_BASE_URL':'project'}}");
  const auto content = R"({"mcpServers":{},"engines":{"claude":)" + variables +
                       R"(},"accounts":{"default":)" + variables + "}}";
  for (const auto* file : {".mcp.json", ".troupe/mcp.json"}) project.write(file, content);
  const auto loaded = load_config(load_options{project.path(), {}, setup.environment}).value();
  CAF_CHECK_EQUAL(std::ranges::count(loaded.files, (project.path() / ".troupe/mcp.json").string()),
                  1);
  CAF_CHECK(loaded.settings.engines.empty() && loaded.settings.accounts.empty());
}

CAF_TEST(a stored login wins over the shell for the default account too) {
  const std::initializer_list<std::string> names{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"};
  for (const auto& name : names) (*setup.environment)[name] = "s";
  for (const auto& [kind, file] :
       string_map{{"claude", ".credentials.json"}, {"opencode", "data/opencode/auth.json"}}) {
    const auto login = std::filesystem::path{"accounts"} / kind / "default" / file;
    home.write(login, "{}");
    CAF_CHECK_EQUAL(seen_by({kind}, names), "ss");
    home.write(login, q("{'provider':{}}"));
    CAF_CHECK_EQUAL(seen_by({kind}, names), "");
    setup.settings.engines[kind].env = {{"ANTHROPIC_API_KEY", "engine's"}};
    CAF_CHECK_EQUAL(seen_by({kind}, names), "engine's");
  }
}

CAF_TEST(commands never get the key of an account with the endpoint of the shell) {
  setup.environment->insert({{"ANTHROPIC_BASE_URL", "shell's "}, {"GITHUB_TOKEN", "mine"}});
  setup.settings.accounts["own"].env = {{"ANTHROPIC_API_KEY", "own "}};
  const auto report = "env >" + (home.path() / "seen").string();
  start_as("claude", ". $CLAUDE_ENV_FILE; " + report + "; exit 1");
  start_as("opencode", "$SHELL -c '" + report + "'; exit 1");
  const std::initializer_list<std::string> names{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL",
                                                 "GITHUB_TOKEN"};
  for (const auto* kind : {"claude", "opencode"}) {
    CAF_CHECK_EQUAL(seen_by({kind, {}, "office"}, names), "shell's mine");
    CAF_CHECK_EQUAL(seen_by({kind, {}, "own"}, names), "own mine");
  }
}

CAF_TEST(OpenCode waits for trust wherever it would find code) {
  const temp_dir clone;
  setup.project_dir = clone.write("sub/README", "").parent_path();
  restart();
  const std::vector<std::pair<std::string, std::string>> files{
      {"sub/.opencode/plugin/x.js", ""},
      {"sub/.opencode/plugins/.x.ts", ""},
      {".opencode/plugin/above.js", ""},
      {"sub/opencode.json", q("{'plugin':['./x.js']}")},
      {"sub/opencode.json", R"({"plugin":[],"plugi\u006e":["./x.js"]})"},
      {"sub/opencode.json", "{ unreadable"},
      {"sub/opencode.jsonc", q("// Note\n{'plugins':[{'package':'x'}],}")},
      {"sub/.opencode/opencode.json", q("{'provider':{'x':{'npm':'x'}}}")}};
  for (const auto& [name, content] : files) {
    const auto file = clone.write(name, content);
    CHECK_CONTAINS(start_of_opencode(),
                   "untrusted: OpenCode would load code through " + file.string());
    CAF_CHECK_EQUAL(refusal_of(chats->start({.engine = "claude"})), "fine");
    std::filesystem::remove(file);
  }
  clone.write("sub/opencode.json", q("{'model':'a/b','plugin':[]}"));
  const auto talk = start({"opencode"});

  clone.write("sub/.opencode/plugin/pulled.js", "");
  const auto refused = say(talk, "go");
  CAF_CHECK(refused.code == errc::untrusted && refused.cost_known);
  CHECK_CONTAINS(refused.errors.at(0), "`troupe trust --folder`");
  CAF_CHECK(!std::filesystem::exists(home.path() / "seen"));
  host->trust({server_config{}}).get().value();
  CHECK_CONTAINS(say(talk, "go").errors.at(0), "OpenCode exited with status 1");
}

CAF_TEST(the program of an engine does not come from an untrusted project) {
  std::filesystem::permissions(project.write("bin/claude", "#!/bin/sh\nexit 7"),
                               std::filesystem::perms::owner_all);
  setup.settings.engines["claude"].command.clear();
  setup.environment->at("PATH") = "bin:" + project.write("none/file", "").parent_path().string();
  restart();
  const auto talk = start({"claude"});
  CAF_CHECK(say(talk, "go").code == errc::untrusted);
  host->trust({server_config{}}).get().value();
  CHECK_CONTAINS(say(talk, "go").errors.at(0), "exited with status 7");
}

CAF_TEST(logging in and listing models happen outside the project) {
  project.write(".opencode/plugin/x.js", "");
  const auto folder = (home.path() / "accounts/opencode/default").string();
  CAF_CHECK_EQUAL(chats->login({.engine = "opencode"}).get()->working_dir, folder);
  CHECK_CONTAINS(refusal_of(chats->models({.engine = "opencode"})), "exited with status 1");
  CHECK_CONTAINS('\n' + home.read("seen"), "\nPWD=" + folder + '\n');
}

CAF_TEST_FIXTURE_SCOPE_END()
