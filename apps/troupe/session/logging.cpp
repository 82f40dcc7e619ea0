#include "apps/troupe/session/logging.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "apps/troupe/syntax/command.hpp"
#include "protocol/text/text.hpp"
#include "services/daemon/service/log.hpp"

namespace troupe::cli {
namespace {

/// In the order of `log_level`.
constexpr std::array level_names{"debug", "info", "warning", "error"};

/// The local time, such as `14:03:07.250`.
std::string time_of_day() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  std::array<char, 16> text{};
  std::strftime(text.data(), text.size(), "%T.", localtime_r(&now.tv_sec, &parts));
  return text.data() + std::to_string(1000 + now.tv_nsec / 1'000'000).substr(1);
}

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
  options.logger = [&loop, &screen](const log_record& record) {
    auto line = time_of_day() + ' ' + level_names.at(static_cast<std::size_t>(record.level)) +
                ": " + daemon::log_text(record) + '\n';
    loop.post([&screen, line = std::move(line)] { screen.note(line); });
  };
  return options;
}

}  // namespace troupe::cli
