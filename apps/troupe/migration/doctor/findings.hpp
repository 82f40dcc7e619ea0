#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/status.hpp>
#include <troupe/tool.hpp>

#include "config/policy/select.hpp"

namespace troupe::cli::diagnosis {

struct finding {
  /// A stable word for scripts, such as `command_not_found`.
  std::string kind;
  /// Whether the server is of no use until this is fixed.
  bool is_error = true;
  /// Both are safe to print.
  std::string what;
  std::string fix;
};

/// What was seen of one server.
struct observation {
  server_details details;
  std::vector<tool> tools;
  /// Set once it has connected.
  std::optional<milliseconds> start_time;
  /// For a local server that failed, if its entry resolves.
  std::optional<resolved_server> launch;
  /// What Troupe logged about it.
  std::vector<std::string> log;
  /// How much of its instructions does not fit into its share of a gateway's.
  std::size_t cut_instruction_bytes = 0;
};

std::vector<finding> examine(const observation& seen, const config& loaded);

/// What the entry does not get by default and may have been written to expect. Blocks.
std::vector<finding> examine_defaults(const configuration::selected_server& server,
                                      const config& loaded);

/// What model providers are known to refuse in the tool's definition.
std::vector<finding> examine_tool(const tool& offered);

}  // namespace troupe::cli::diagnosis
