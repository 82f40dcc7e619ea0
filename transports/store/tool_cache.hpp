#pragma once

#include <chrono>
#include <string>

namespace troupe::transports {

/// What earlier runs learnt about one server. Each field is empty if nothing is known.
struct server_record {
  /// `legacy` or `modern`.
  std::string era;
  /// A JSON array of definitions.
  std::string tools;
  std::string instructions;
  std::string log;
  /// A JSON object with its resources, templates and prompts.
  std::string lists;
  /// Set only when the key is a client's state key: whether that client has state in the server.
  bool is_written = false;
  /// Set only by a coordinator: the ids of the clients that have state in the server.
  std::string writers;
};

/// Keeps servers' eras and lists between runs. Every call may block. A failure only loses what was
/// to be loaded or saved.
class tool_cache {
 public:
  virtual ~tool_cache() = default;

  /// Leaves out tools and an era that were saved longer ago than `max_age`.
  virtual server_record load_server(const std::string& server,
                                    std::chrono::milliseconds max_age) = 0;
  virtual void save_era(const std::string& server, const std::string& era) = 0;
  virtual void save_tools(const std::string& server, const std::string& tools,
                          const std::string& instructions) = 0;
  virtual void save_lists(const std::string& server, const std::string& lists) = 0;
};

}  // namespace troupe::transports
