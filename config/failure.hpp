#pragma once

#include <string>
#include <utility>

#include <troupe/error.hpp>

namespace troupe::configuration {

inline error config_error(std::string message) {
  return {.code = errc::config, .message = std::move(message)};
}

}  // namespace troupe::configuration
