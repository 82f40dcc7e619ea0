#pragma once

#include <array>
#include <string>

#include <spdlog/common.h>

#include <troupe/events.hpp>

/// Commands log as the daemon does.
namespace troupe::daemon {

/// The message, after the name of the server that it is about.
inline std::string log_text(const log_record& record) {
  return record.server.empty() ? record.message : record.server + ": " + record.message;
}

inline spdlog::level::level_enum spdlog_level(log_level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

}  // namespace troupe::daemon
