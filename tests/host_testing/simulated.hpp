#pragma once

#include <stdexcept>
#include <string>

#include <troupe/testing.hpp>
#include <troupe/troupe.hpp>

#include "tests/support/test.hpp"

namespace troupe::test {

using namespace std::chrono_literals;

/// A result's text, or an error's code and delivery.
inline std::string summary(const result<tool_result>& outcome) {
  if (outcome) return outcome->text();
  return std::string{to_string(outcome.error().code)} + ' ' +
         std::string{to_string(outcome.error().delivery)};
}

/// The message of what `step` throws.
template <class Exception>
std::string thrown_by(const std::function<void()>& step) {
  try {
    step();
  } catch (const Exception& thrown) {
    return thrown.what();
  }
  return "nothing was thrown";
}

/// A host whose one server, `db`, has the tool `insert`.
struct simulated {
  explicit simulated(config setup = {}, testing::simulation_options options = {})
      : simulation(options), host(simulation.make_host(std::move(setup))) {}

  testing::simulation simulation;
  testing::fake_server db = simulation.add_server("db").set_answer("insert", "done");
  troupe::host host;

  pending<tool_result> call(const std::string& tool, const std::string& arguments = "{}") const {
    return host.main_scope().call(tool_id{"db", tool}, json_text::parse(arguments).value());
  }

  std::string ask(const std::string& tool, const std::string& arguments = "{}") const {
    return summary(call(tool, arguments).get());
  }

  std::string status() {
    simulation.run();
    return std::string{to_string(host.describe("db").get()->info.status)};
  }
};

}  // namespace troupe::test
