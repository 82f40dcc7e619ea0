#include "services/daemon/service/log.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <mutex>

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include "config/paths.hpp"
#include "protocol/text/text.hpp"

namespace troupe::daemon {
namespace {

/// The daemon's log file. When a rotation fails, spdlog's sink is left without a file and would
/// crash at the next line. So after any failure this class makes a new sink, and drops lines until
/// that works.
class rotating_log {
 public:
  rotating_log(std::string path, std::size_t max_bytes)
      : path_(std::move(path)), max_bytes_(max_bytes) {}

  result<void> open() {
    constexpr std::size_t older_files = 3;
    spdlog::file_event_handlers events;
    events.after_open = [](const spdlog::filename_t&, std::FILE* file) {
      fchmod(fileno(file), S_IRUSR | S_IWUSR);
      fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    };
    try {
      logger_ = std::make_unique<spdlog::logger>(
          "daemon", std::make_shared<spdlog::sinks::rotating_file_sink_st>(
                        path_, max_bytes_, older_files, false, events));
    } catch (const spdlog::spdlog_ex& failure) {
      // An attempt that fails blocks for 50 ms.
      next_attempt_ = std::chrono::steady_clock::now() + std::chrono::seconds{1};
      return error{errc::config, std::string{"the daemon cannot write its log: "} + failure.what()};
    }
    is_broken_ = false;
    logger_->set_error_handler([this](const std::string&) { is_broken_ = true; });
    logger_->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
    logger_->set_level(spdlog::level::debug);
    return {};
  }

  void write(std::span<const log_record> records) {
    // In the order of `log_level`.
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                spdlog::level::err};
    const std::lock_guard lock{mutex_};
    for (const auto& record : records) {
      if (is_broken_ && (std::chrono::steady_clock::now() < next_attempt_ || !open())) return;
      const auto text = protocol::escape_line(log_text(record));
      logger_->log(levels.at(static_cast<std::size_t>(record.level)), spdlog::string_view_t{text});
    }
    if (!is_broken_) logger_->flush();
  }

 private:
  const std::string path_;
  const std::size_t max_bytes_;
  /// The daemon's own thread writes here, and so do the callbacks of each tenant host.
  std::mutex mutex_;
  std::unique_ptr<spdlog::logger> logger_;
  bool is_broken_ = false;
  std::chrono::steady_clock::time_point next_attempt_;
};

}  // namespace

std::string log_text(const log_record& record) {
  return record.server.empty() ? record.message : record.server + ": " + record.message;
}

result<std::string> log_path(const string_map& environment) {
  const auto folder = configuration::state_dir(environment);
  return folder ? result<std::string>{*folder + "/daemon.log"} : folder;
}

result<log_batch_sink> open_log(const std::string& path, std::size_t max_bytes) {
  auto log = std::make_shared<rotating_log>(path, max_bytes);
  if (const auto opened = log->open(); !opened) return opened.error();
  return log_batch_sink{[log](std::span<const log_record> records) { log->write(records); }};
}

}  // namespace troupe::daemon
