#pragma once

#include <string>

#include <troupe/error.hpp>

#include "protocol/json/writer.hpp"

namespace troupe::protocol {

/// `{"code","message","delivery"}` within `error`: a failure on a route that is not MCP's.
inline std::string write_failure(const error& failure) {
  return object_writer{}
      .raw("error", object_writer{}
                        .string("code", to_string(failure.code))
                        .string("message", failure.message)
                        .string("delivery", to_string(failure.delivery))
                        .str())
      .str();
}

}  // namespace troupe::protocol
