#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <troupe/tool.hpp>

namespace troupe::protocol {

/// Claude Code keeps about 4,096 characters of a server's instructions, and a gateway is one
/// server.
constexpr std::size_t kept_instruction_bytes = 4'000;

/// The instructions of several servers as one text.
struct merged_instructions {
  /// The servers share its first `kept_instruction_bytes` equally. What does not fit comes after
  /// that, for the clients that keep it.
  std::string text;
  /// By server, how many bytes did not fit.
  std::map<std::string, std::size_t> overflow;
};

merged_instructions merge_instructions(const std::vector<server_instructions>& servers);

}  // namespace troupe::protocol
