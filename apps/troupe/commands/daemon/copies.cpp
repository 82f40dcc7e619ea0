#include "apps/troupe/commands/daemon/copies.hpp"

#include <algorithm>

namespace troupe::cli {

result<json_text> require_daemon(const command_context& current, const std::string& consequence) {
  auto status = current.daemon.status();
  if (!status || !status->empty()) return status;
  return error{errc::unreachable, "no daemon is running, so " + consequence +
                                      "; `troupe attach` or `troupe daemon start` starts it"};
}

result<daemon::running_copy> find_copy(const command_context& current, const invocation& line,
                                       std::string_view option, const std::string& server) {
  const auto id = line.number(option);
  const auto status = id ? require_daemon(current, "there are no copies") : id.error();
  if (!status) return status.error();
  for (auto& copy : daemon::copies_in(*status))
    if (copy.id == *id && (server.empty() || copy.info.name == server)) return std::move(copy);
  return usage_error("the daemon has no copy " + std::to_string(*id) +
                     (server.empty() ? "" : " of " + in_quotes(server)) +
                     "; `troupe ps` lists them");
}

error about_copy(std::uint64_t copy, const std::string& server, error failure) {
  failure.message.insert(0, "copy " + std::to_string(copy) + " of " + in_quotes(server) + ": ");
  return failure;
}

bool keep_following(command_context& current) {
  constexpr milliseconds pause{200};
  const auto end = steady_clock::now() + pause;
  while (!current.loop.interrupted() && steady_clock::now() < end) {
    current.loop.wait(end);
    current.loop.run_posted();
  }
  return !current.loop.interrupted() && current.screen.out_failure() == 0;
}

}  // namespace troupe::cli
