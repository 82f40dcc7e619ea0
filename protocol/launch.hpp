#pragma once

#include <string>
#include <vector>

#include <troupe/config.hpp>

namespace troupe::protocol {

/// A server's entry with every variable and credential filled in: what a transport needs.
struct launch {
  transport_kind transport = transport_kind::stdio;
  /// Looked up on the `PATH` of `environment`, or relative to `cwd` if it has a slash.
  std::string command;
  std::vector<std::string> args;
  /// Absolute.
  std::string cwd;
  /// The child's whole environment.
  string_map environment;
  std::string url;
  string_map headers;
  /// Values that must not appear in any message or log.
  std::vector<std::string> secrets;
};

}  // namespace troupe::protocol
