#pragma once

#include <cstdint>
#include <string>

#include <troupe/json_text.hpp>
#include <troupe/resource.hpp>

namespace troupe {

/// Anything that a server announced. Its log arrives as `notifications/message`.
struct notification {
  std::string server;
  /// Such as `notifications/tools/list_changed`.
  std::string method;
  /// Empty if it had none.
  json_text params;
};

/// One of a server's lists has new content, or is gone because the server is.
struct list_change {
  std::string server;
  list_kind list = list_kind::tools;
};

/// A subscribed resource changed.
struct resource_update {
  std::string server;
  std::string uri;
};

/// The levels of Troupe's own log.
enum class log_level : std::uint8_t { debug, info, warning, error };

/// A line of Troupe's own log. Control characters are escaped.
struct log_record {
  log_level level = log_level::info;
  /// Empty if it is not about one server.
  std::string server;
  std::string message;
};

}  // namespace troupe
