#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/result.hpp>

#include "transports/os/processes.hpp"

namespace troupe::transports {

/// A program that Troupe starts without a keeper, such as a browser or the daemon. It gets
/// `/dev/null` as its standard streams, default signal handlers, and none of the caller's files.
struct background_program {
  /// The first is looked for on this process's `PATH`.
  std::vector<std::string> words;
  /// As `NAME=VALUE`. Default: this process's.
  std::optional<std::vector<std::string>> environment;
  /// Whether it gets a session of its own, so that the terminal's Ctrl-C does not reach it.
  bool own_session = true;
  std::string working_dir;
  /// A file that exists, to which its stderr is appended.
  std::string error_file;
  /// These become its descriptors 3, 4 and so on.
  std::vector<int> descriptors;
};

/// Fails with `unreachable`. The caller reaps the child.
result<pid_t> start_program(background_program program);

}  // namespace troupe::transports
