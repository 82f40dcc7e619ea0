#include "tests/engines/offline_engines.hpp"

#include <sys/utsname.h>

namespace troupe::test {
namespace {

constexpr auto node_program = TROUPE_SOURCE_DIR "/.cache/node/bin/node";

bool is_arm() {
  utsname machine{};
  uname(&machine);
  return std::string_view{machine.machine} == "aarch64";
}

/// The engines' own launchers need install scripts, so these are the programs themselves.
std::string native(const std::string& package, const std::string& program) {
  const auto* processor = is_arm() ? "arm64" : "x64";
  return TROUPE_SOURCE_DIR "/tests/interop/node_modules/" + package + "-linux-" + processor +
         program;
}

std::string opencode_settings(const std::string& model_url) {
  return R"({"autoupdate":false,"share":"disabled","lsp":false,"formatter":false,)"
         R"("enabled_providers":["mock"],"model":"mock/m1","small_model":"mock/m1",)"
         R"("provider":{"mock":{"npm":"@ai-sdk/anthropic","options":{"baseURL":")" +
         model_url +
         R"(/v1","apiKey":"made-up"},"models":{"m1":{"name":"Mock","reasoning":true,)"
         R"("tool_call":true,"modalities":{"input":["text","image","pdf"],"output":["text"]},)"
         R"("limit":{"context":200000,"output":8000},"cost":{"input":3,"output":15}},)"
         R"("m2":{"reasoning":true,"tool_call":true,"limit":{"context":200000,"output":8000},)"
         R"("variants":{"low":{"thinking":{"type":"enabled","budgetTokens":1234}}}}}}}})";
}

}  // namespace

offline_engines::offline_engines()
    : model_({.argv = {node_program, TROUPE_SOURCE_DIR "/tests/engines/mock_model.js"},
              .inherit_env = false}),
      port_(model_.read_line().value()) {
  const auto link = [&](const std::string& name, const std::string& target) {
    std::filesystem::create_symlink(target, programs_.path() / name);
  };
  link("claude", native("@anthropic-ai/claude-code", "/claude"));
  link("opencode", native("opencode", "/bin/opencode"));
  link("codex",
       native("@openai/codex", std::string{"/vendor/"} + (is_arm() ? "aarch64" : "x86_64") +
                                   "-unknown-linux-musl/bin/codex"));
  for (const std::string name : {"codex-acp", "gemini"})
    link(name, TROUPE_SOURCE_DIR "/tests/interop/node_modules/.bin/" + name);
  link("node", node_program);
  link("troupe", TROUPE_BIN_DIR "/troupe");
}

std::map<std::string, std::string> offline_engines::environment() const {
  const auto model_url = "http://127.0.0.1:" + port_;
  std::map<std::string, std::string> made{
      {"HOME", home.path()},
      {"TROUPE_HOME", home.path() / "troupe"},
      {"TMPDIR", scratch_.path()},
      {"PATH", programs_.path().string() + ":/usr/bin:/bin"},
      {"ANTHROPIC_BASE_URL", model_url},
      {"ANTHROPIC_API_KEY", "made-up"},
      {"GOOGLE_GEMINI_BASE_URL", model_url},
      {"GEMINI_API_KEY", "made-up"},
      {"OPENCODE_CONFIG_CONTENT", opencode_settings(model_url)},
      // It would otherwise try to install its plugin kit in each configuration folder.
      {"npm_config_offline", "true"}};
  for (const auto* name :
       {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_NO_MODEL_FALLBACK",
        "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "OPENCODE_PURE",
        "OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_EXTERNAL_SKILLS"})
    made[name] = "1";
  return made;
}

void offline_engines::configure_codex(const std::string& more, const std::string& folder) const {
  home.write(folder + "/config.toml",
             "model = 'm1'\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\n"
             "wire_api = 'responses'\nbase_url = 'http://127.0.0.1:" +
                 port_ + "/v1'\n" + more);
}

command offline_engines::in_project(std::vector<std::string> words) const {
  words.front() = programs_.path() / words.front();
  const auto variables = environment();
  return {std::move(words), variables, {}, project.path(), false, 2 * patience};
}

}  // namespace troupe::test
