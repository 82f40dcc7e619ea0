#pragma once

#include <atomic>
#include <optional>
#include <string>

#include <troupe/troupe.hpp>

#include "tests/remote/mock_server.hpp"
#include "tests/support/counter.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

/// A host with real threads and one remote server, `far`.
struct remote_host {
  temp_dir dir;
  config setup{.servers = {{.name = "far", .transport = transport_kind::http}},
               .project_dir = dir.path(),
               .environment = string_map{{"PATH", "/usr/bin:/bin"}}};
  host_options options;
  std::optional<mock_server> mock;
  /// Status events other than the first `connecting` and `connected`.
  std::atomic<int> upsets{0};
  std::optional<troupe::host> host;
  subscription watching;

  server_config& entry() { return setup.servers.front(); }

  void serve(const json& how = json::object()) { entry().url = mock.emplace(how).url(); }

  /// The first attempt's error, or `connected`.
  std::string connect() {
    watching = {};
    host.emplace(setup, options);
    const auto outcome = host->connect("far").get();
    watching = host->on_status([this](const server_info& info) {
      if (info.status != server_status::connected) ++upsets;
    });
    return outcome ? "connected" : outcome.error().message;
  }

  void start(const json& how = json::object()) {
    serve(how);
    CAF_REQUIRE_EQUAL(connect(), "connected");
  }

  pending<tool_result> begin(const std::string& tool, const json& arguments = {{"text", "hi"}}) {
    return host->main_scope().call(tool_id{"far", tool}, arguments);
  }

  /// The text, or the error's code and delivery.
  static std::string outcome_of(const pending<tool_result>& call) {
    const auto outcome = call.get();
    if (outcome) return outcome->text();
    return std::string{to_string(outcome.error().code)} + ' ' +
           std::string{to_string(outcome.error().delivery)};
  }

  std::string call(const std::string& tool) { return outcome_of(begin(tool)); }
  server_info info() const { return host->describe("far").get()->info; }

  bool comes_to_list(const std::string& tool) {
    counter listed;
    const auto view = host->main_scope();
    const auto check = [&] {
      for (const auto& offered : view.tools())
        if (offered.name == "mcp__far__" + tool) listed.add();
    };
    const auto listening = host->on_tools_changed(check);
    check();
    return listed.reaches(1);
  }
};

}  // namespace troupe::test
