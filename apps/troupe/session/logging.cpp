#include "apps/troupe/session/logging.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include "apps/troupe/syntax/command.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/service/log_format.hpp"

namespace troupe::cli {
namespace {

/// In the order of `log_level`.
constexpr std::array level_names{"debug", "info", "warning", "error"};

class console_sink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  console_sink(event_loop& loop, console& screen) : loop_(loop), screen_(screen) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t text;
    formatter_->format(message, text);
    loop_.post([&screen = screen_, line = fmt::to_string(text)] { screen.note(line); });
  }
  void flush_() override {}

  event_loop& loop_;
  console& screen_;
};

}  // namespace

result<std::optional<log_level>> log_level_named(const std::string& name) {
  if (name == "off") return std::optional<log_level>{};
  const auto* found = std::find(level_names.begin(), level_names.end(), name);
  if (found == level_names.end())
    return usage_error("--log-level takes " + join(level_names, ", ") + " or off, not " +
                       in_quotes(name) +
                       protocol::suggestion(name, {level_names.begin(), level_names.end()}));
  return std::optional{static_cast<log_level>(found - level_names.begin())};
}

host_options logging_options(std::optional<log_level> level, event_loop& loop, console& screen) {
  host_options options;
  if (!level) return options;
  options.log_level = *level;
  auto logger =
      std::make_shared<spdlog::logger>("troupe", std::make_shared<console_sink>(loop, screen));
  logger->set_level(spdlog::level::debug);
  logger->set_pattern("%H:%M:%S.%e %l: %v");
  options.logger = [logger](const log_record& record) {
    logger->log(daemon::spdlog_level(record.level),
                spdlog::string_view_t{daemon::log_text(record)});
  };
  return options;
}

}  // namespace troupe::cli
