#pragma once

#include <cstddef>
#include <string>

#include <nlohmann/json.hpp>
#include <troupe/json_text.hpp>

#include "tests/support/process.hpp"

namespace troupe::test {

/// A running `mock/main.js`, which describes the options and the orders.
class mock_server {
 public:
  explicit mock_server(const json& options = json::object());

  const std::string& port() const { return port_; }
  std::string url() const { return "http://127.0.0.1:" + port_ + "/mcp"; }

  json order(const std::string& name, const json& argument = nullptr);

  /// Answers the next request `on` that method, RPC or HTTP, in its own way.
  void fault(const std::string& on, json how);

  /// Waits until there have been `count` such requests, and gives all of them.
  json seen(const std::string& what, std::size_t count = 0);
  std::size_t count(const std::string& what) { return seen(what).size(); }

 private:
  process program_;
  std::string port_;
};

}  // namespace troupe::test
