#include <filesystem>

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/configured_servers.hpp"
#include "protocol/json/array.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::cli::commands {
namespace {

result<void> check_entries(const configured_servers& known) {
  std::vector<std::string> problems;
  for (const auto& each : known.in_effect())
    if (!each.problem.empty())
      problems.push_back("server " + in_quotes(each.name) + ": " + each.problem);
  if (problems.empty()) return {};
  return error{.code = errc::config, .message = join(problems, "\n")};
}

result<int> reload_coordinator(command_context& current) {
  const auto done = current.await(current.host().reload(), "reloading");
  if (!done) return done.error();
  return current.succeed(R"({"reloaded":true})", "The coordinator has reloaded its files.\n");
}

result<int> run_reload(command_context& current, const invocation&) {
  if (current.joins) return reload_coordinator(current);
  const bool running = current.where == command_source::shell || current.daemon.is_joined();
  const auto known = configured_servers::read(current);
  if (!known) return known.error();
  const auto done =
      running ? current.await(current.host().reload(), "reloading") : check_entries(*known);
  if (!done) return done.error();
  if (const auto told = current.daemon.reload_relays(current.project_dir); !told)
    return told.error();

  auto files = known->configuration().files;
  std::erase_if(files, [](const std::string& path) {
    std::error_code ignored;
    return !std::filesystem::exists(path, ignored);
  });
  const auto extent =
      counted(files.size(), "file") + " with " + counted(known->in_effect().size(), "server");
  return current.succeed(
      protocol::object_writer{}
          .raw("reloaded", running ? "true" : "false")
          .raw("files", protocol::array_of(files))
          .str(),
      running ? "Reloaded " + extent + ".\n"
              : "Checked " + extent + ". Outside the shell, none is running to reload.\n");
}

}  // namespace

command reload() {
  return {.name = "reload",
          .summary = "Read the configuration files again",
          .details =
              "Servers whose entry is unchanged keep running, and a broken file changes nothing.\n"
              "With neither a daemon nor the shell, this only checks the files.",
          .run = run_reload};
}

}  // namespace troupe::cli::commands
