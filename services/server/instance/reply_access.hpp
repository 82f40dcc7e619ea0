#pragma once

#include <string>

#include "services/server/definition/registered_handler.hpp"

namespace troupe {

/// Turns a handler's `reply` into an MCP result. It is a friend of `reply`.
struct reply_access {
  /// The MCP result that `outcome` means as an answer from `source`, or why there is none. `uri`
  /// is the resource that was read.
  static result<std::string> to_result(const reply& outcome,
                                       const serving::registered_handler& source,
                                       const std::string& uri);

  static bool is_not_found(const reply& outcome) { return outcome.kind_ == reply::kind::not_found; }

 private:
  static std::string content_block(const reply& outcome);
  static std::string resource_contents(const reply& outcome, const std::string& uri,
                                       std::string_view mime_type);
  static std::string wrap(const reply& outcome, const serving::registered_handler& source,
                          const std::string& uri);
};

}  // namespace troupe
