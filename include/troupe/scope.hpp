#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <troupe/pending.hpp>
#include <troupe/settings.hpp>
#include <troupe/tool.hpp>

namespace troupe {

struct call_options {
  /// Bounds the whole call, waiting for a connection included. Zero leaves only the configured
  /// timeouts.
  milliseconds timeout{0};
  /// Reports coalesce while one is being handled. None comes after the outcome.
  std::function<void(const progress&)> on_progress;
};

/// One agent's view of the tools. Thread-safe. Copies share the scope, which closes, cancelling
/// its calls, when the last is dropped.
class scope {
 public:
  const std::string& name() const;

  /// The tools on offer now, sorted bytewise by name. The same servers give the same list in
  /// whatever order they connected.
  std::vector<tool> tools() const;

  /// The servers' instructions, sorted bytewise by server.
  std::vector<server_instructions> instructions() const;

  /// Calls a tool by its catalog name. The call waits for a connection if there is none. It is
  /// sent again only if it provably never ran or the tool is read-only; see `error::delivery`.
  pending<tool_result> call(std::string tool, const json& arguments,
                            call_options options = {}) const {
    return start_call({{}, std::move(tool)}, json_text::from(arguments), std::move(options));
  }

  /// Calls a tool by its server, which is started if it is idle.
  pending<tool_result> call(tool_id tool, const json& arguments, call_options options = {}) const {
    return start_call(std::move(tool), json_text::from(arguments), std::move(options));
  }

  /// The same two, with arguments that are passed on as written. Templates, so that a braced list
  /// always means a tree.
  template <std::same_as<json_text> Text>
  pending<tool_result> call(std::string tool, Text arguments, call_options options = {}) const {
    return start_call({{}, std::move(tool)}, std::move(arguments), std::move(options));
  }
  template <std::same_as<json_text> Text>
  pending<tool_result> call(tool_id tool, Text arguments, call_options options = {}) const {
    return start_call(std::move(tool), std::move(arguments), std::move(options));
  }

  class impl;
  explicit scope(std::shared_ptr<impl> state) : impl_(std::move(state)) {}

 private:
  pending<tool_result> start_call(tool_id tool, json_text arguments, call_options options) const;

  std::shared_ptr<impl> impl_;
};

}  // namespace troupe
