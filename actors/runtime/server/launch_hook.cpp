#include "actors/runtime/server/launch_hook.hpp"

#include <utility>

#include "actors/runtime/catch_as_error.hpp"

namespace troupe::actors {

result<protocol::launch> apply_launch_hook(const io_services& io, const server_spec& spec,
                                           protocol::launch target) {
  // A function cannot be sent to a node, and the server must not run without its sandbox there.
  if (!io.on_launch)
    return error{errc::config,
                 "was not started, because its coordinator sets on_launch and the "
                 "host of its node does not"};
  process_launch shown{spec.entry.name, std::move(target.command), std::move(target.args),
                       std::move(target.cwd), std::move(target.environment)};
  const auto verdict = catch_as_error(errc::denied, "it", [&] { return io.on_launch(shown); });
  if (!verdict)
    return error{errc::denied, "was refused by the host's on_launch: " + verdict.error().message};
  if (shown.command.empty() || !shown.cwd.starts_with('/'))
    return error{errc::config, "needs a command and an absolute cwd from the host's on_launch"};
  target.command = std::move(shown.command);
  target.args = std::move(shown.args);
  target.cwd = std::move(shown.cwd);
  target.environment = std::move(shown.environment);
  return target;
}

}  // namespace troupe::actors
