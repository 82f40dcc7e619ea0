#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"
#include "apps/troupe/session/configured_servers.hpp"
#include "config/paths.hpp"
#include "config/policy/trust_records.hpp"
#include "protocol/lifecycle/error_context.hpp"
#include "protocol/text/text.hpp"
#include "transports/store/store.hpp"

namespace troupe::cli::commands {
namespace {

/// Fails if the project's code may still run although its own record has gone.
result<void> require_distrust(transports::store& saved, const std::string& project,
                              const string_map& environment) {
  if (configuration::trusts_folder(project, environment, {}))
    return usage_error("your home folder needs no trust, so that cannot be revoked");
  const auto above = configuration::trusted_folder(saved, project, environment);
  if (!above) return above.error();
  if (above->empty()) return {};
  return usage_error(
      "the folder is still trusted as part of another; run: troupe trust --revoke --folder "
      "--project " +
      protocol::shell_word(protocol::escape_line(*above)));
}

}  // namespace

result<int> revoke_trust(command_context& current, const configured_servers& known,
                         const invocation& line) {
  if (const auto has_files = current.require_files(); !has_files) return has_files.error();
  const auto& project = known.configuration().project_dir;
  const auto environment = known.configuration().environment.value_or(string_map{});
  const auto path = configuration::store_path(environment);
  if (!path) return path.error();
  transports::store saved{*path, [](const std::string&) {}};
  const auto repository = configuration::repository_identity(project);
  const auto stored = saved.trusted(repository);
  if (!stored) return stored.error();

  const auto names = line.values("SERVER");
  for (const auto& name : names)
    if (configuration::records_to_revoke({name}, *stored).empty())
      return usage_error("no entry of the project called " + in_quotes(name) +
                         " is trusted; for the folder, give --folder");
  std::vector<std::string> records;
  if (!names.empty() || !line.has("--folder"))
    records = configuration::records_to_revoke(names, *stored);
  const bool with_folder = names.empty() || line.has("--folder");
  if (auto record = configuration::folder_record(repository);
      with_folder && stored->contains(record))
    records.push_back(std::move(record));

  auto done = records.empty() ? result<void>{} : saved.revoke(repository, records);
  if (done && current.where == command_source::shell)
    done = current.await(current.host().reload(), "reloading");
  if (done) done = current.daemon.reload_relays();
  if (done && with_folder) done = require_distrust(saved, project, environment);
  if (!done) return done.error();
  return current.succeed(records.empty() ? R"({"revoked":false})" : R"({"revoked":true})",
                         records.empty() ? "There was no such trust.\n" : "Revoked the trust.\n");
}

}  // namespace troupe::cli::commands
