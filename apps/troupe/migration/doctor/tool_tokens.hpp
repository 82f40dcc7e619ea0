#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apps/troupe/migration/doctor/findings.hpp"

/// Estimates of what tools add to each request to a model.
namespace troupe::cli::diagnosis {

struct tool_cost {
  /// The server's own name for the tool.
  std::string name;
  std::size_t tokens = 0;
};

struct server_cost {
  /// The largest first.
  std::vector<tool_cost> tools;
  std::size_t tokens = 0;
};

/// One change to one server's entry, and the tokens that it would save.
struct token_saving {
  std::string server;
  /// The tool to add to `disabledTools`. Without one, the change is to defer the server.
  std::optional<std::string> tool;
  /// Where to write it. Empty if that takes a new file in Troupe's format.
  std::string file;
  std::size_t tokens = 0;
};

struct token_costs {
  std::map<std::string, server_cost> servers;
  /// What a client of the gateway gets: no deferred tools, but the two tools that reach them.
  std::size_t total = 0;
  /// The change that would save most without switching a server off.
  std::optional<token_saving> best_saving;
};

token_costs count_tokens(const std::map<std::string, observation>& seen, const config& loaded);

/// A sentence that tells the user to make the change. It is safe to print.
std::string advice_for(const token_saving& saving);

}  // namespace troupe::cli::diagnosis
