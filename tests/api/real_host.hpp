#pragma once

#include <optional>
#include <string>
#include <vector>

#include <troupe/troupe.hpp>

#include "tests/support/counter.hpp"
#include "tests/support/process_watch.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

/// A host with real threads, and `faulty-server` as its child processes.
struct real_host {
  temp_dir dir;
  config setup{.project_dir = dir.path(), .environment = string_map{{"PATH", "/usr/bin:/bin"}}};
  host_options options;
  std::optional<troupe::host> host;

  /// What the server receives goes to the file `name`.
  server_config& add(const std::string& name, std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--journal", dir.path() / name});
    return setup.servers.emplace_back(server_config{
        .name = name, .command = TROUPE_BIN_DIR "/faulty-server", .args = std::move(flags)});
  }

  void start() { host.emplace(setup, options); }

  pending<tool_result> begin(const std::string& server, const std::string& tool,
                             const json& arguments = {}) {
    return host->main_scope().call(tool_id{server, tool}, arguments);
  }

  result<tool_result> call(const std::string& server, const std::string& tool,
                           const json& arguments = {}) {
    return begin(server, tool, arguments).get();
  }

  std::string echo(const std::string& server) {
    return call(server, "echo", {{"text", "hi"}})->text();
  }
  pid_t pid_of(const std::string& server) { return std::stoi(call(server, "pid")->text()); }

  bool reaches(const std::string& server, server_status wanted) {
    counter seen;
    const auto listening = host->on_status([&](const server_info& info) {
      if (info.name == server && info.status == wanted) seen.add();
    });
    return seen.reaches(1);
  }
};

}  // namespace troupe::test
