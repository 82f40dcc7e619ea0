#include "apps/troupe/daemon/log.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include "config/paths.hpp"
#include "protocol/text/text.hpp"

namespace troupe::daemon {

result<std::string> log_path(const string_map& environment) {
  const auto folder = configuration::state_dir(environment);
  return folder ? result<std::string>{*folder + "/daemon.log"} : folder;
}

result<log_sink> open_log(const std::string& path, std::size_t max_bytes) {
  constexpr std::size_t older_files = 3;
  spdlog::file_event_handlers events;
  events.after_open = [](const spdlog::filename_t&, std::FILE* file) {
    fchmod(fileno(file), S_IRUSR | S_IWUSR);
    fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
  };
  std::shared_ptr<spdlog::logger> logger;
  try {
    logger = std::make_shared<spdlog::logger>(
        "daemon", std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
                      path, max_bytes, older_files, false, events));
  } catch (const spdlog::spdlog_ex& failure) {
    return error{errc::config, std::string{"the daemon cannot write its log: "} + failure.what()};
  }
  logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  logger->set_level(spdlog::level::debug);
  logger->flush_on(spdlog::level::debug);
  return log_sink{[logger](const log_record& record) {
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                spdlog::level::err};
    const auto text = protocol::escape_line(
        record.server.empty() ? record.message : record.server + ": " + record.message);
    logger->log(levels.at(static_cast<std::size_t>(record.level)), spdlog::string_view_t{text});
  }};
}

}  // namespace troupe::daemon
