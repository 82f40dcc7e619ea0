#include "services/chat/engines/opencode/shell.hpp"

#include <filesystem>

#include "protocol/lifecycle/error_context.hpp"
#include "services/chat/engines/account_files.hpp"

namespace troupe::services {
namespace {

/// The shell that OpenCode would choose itself. It does not accept fish or nu.
std::filesystem::path real_shell(const string_map& environment) {
  const auto named = environment.find("SHELL");
  std::filesystem::path shell = named != environment.end() ? named->second : "";
  const auto name = shell.filename();
  if (shell.is_absolute() && name != "fish" && name != "nu") return shell;
  return "bash";
}

/// The script is named after the shell, because OpenCode chooses the arguments by that name.
std::filesystem::path script_path(const engine_setup& setup) {
  return std::filesystem::path{setup.account_dir} / "shell" /
         real_shell(setup.environment).filename();
}

}  // namespace

void install_opencode_shell(const engine_setup& setup) {
  install_variables_script(script_path(setup));
}

void use_opencode_shell(const engine_setup& setup, const string_map& users, string_map& engines) {
  engines["SHELL"] = script_path(setup);
  const auto steps = steps_to_restore(users, engines);
  const auto shell = protocol::shell_word(real_shell(setup.environment));
  engines[script_steps_variable] = steps + "command -v " + shell + " >/dev/null && exec " + shell +
                                   R"( "$@"; exec /bin/sh "$@")";
}

}  // namespace troupe::services
