#include "apps/troupe/chat/source.hpp"

#include "apps/troupe/commands/commands.hpp"
#include "apps/troupe/session/command_context.hpp"

namespace troupe::cli {

result<chats> open_chats(command_context& current, bool need_daemon) {
  // The daemon is never part of a cluster.
  if (need_daemon && !current.daemon.is_joined() && !current.membership) {
    if (!current.sources.files.empty())
      return usage_error("a detached chat runs in the daemon, and --config never goes through it");
    auto joined = commands::start_daemon(current);
    if (joined) joined = current.join_daemon(false);
    if (!joined) return joined.error();
    if (!current.daemon.is_joined())
      return error{errc::unreachable, "a detached chat needs the daemon, which cannot be used"};
  }
  if (!current.daemon.is_joined()) return chats{current.host()};
  return current.daemon.use_remote_chats(
      current.host(), {current.project_dir, {}, current.environment, current.sources.imports});
}

}  // namespace troupe::cli
