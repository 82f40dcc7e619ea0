#include "apps/troupe/session/logging.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include "apps/troupe/syntax/command.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

/// Both in the order of `log_level`.
constexpr std::array level_names{"debug", "info", "warning", "error"};
constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                   spdlog::level::err};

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

result<host_options> logging_options(const std::string& level, event_loop& loop, console& screen) {
  host_options options;
  if (level == "off") return options;
  if (!level.empty()) {
    const auto* found = std::find(level_names.begin(), level_names.end(), level);
    if (found == level_names.end())
      return usage_error("--log-level takes " + join(level_names, ", ") + " or off, not " +
                         in_quotes(level) +
                         protocol::suggestion(level, {level_names.begin(), level_names.end()}));
    options.log_level = static_cast<log_level>(found - level_names.begin());
  }
  auto logger =
      std::make_shared<spdlog::logger>("troupe", std::make_shared<console_sink>(loop, screen));
  logger->set_level(spdlog::level::debug);
  logger->set_pattern("%H:%M:%S.%e %l: %v");
  options.logger = [logger](const log_record& record) {
    const auto text =
        record.server.empty() ? record.message : record.server + ": " + record.message;
    logger->log(spdlog_levels.at(static_cast<std::size_t>(record.level)),
                spdlog::string_view_t{text});
  };
  return options;
}

}  // namespace troupe::cli
