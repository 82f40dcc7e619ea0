// Defines an MCP server and uses it without a child process. With `--stdio` it serves any other
// client instead, such as the other examples.

#include <atomic>
#include <iostream>
#include <memory>
#include <string_view>

#include <troupe/troupe.hpp>

namespace {

// Troupe derives the tool's schema from this, and checks each call against it.
struct addition {
  int amount;

  static constexpr troupe::field_spec field_specs[] = {{"amount", "May be negative."}};
};

troupe::local_server make_counter() {
  // Handlers may run on several threads at once.
  const auto total = std::make_shared<std::atomic<int>>(0);

  troupe::local_server server{{.name = "counter"}};
  server.add_tool({.name = "add", .description = "Adds to the total."},
                  [total](const addition& asked) { return *total += asked.amount; });
  server.add_tool({.name = "total", .description = "Gives the total.", .read_only = true},
                  [total] { return total->load(); });
  return server;
}

}  // namespace

int main(int argc, char** argv) {
  const auto server = make_counter();
  if (argc == 2 && std::string_view{argv[1]} == "--stdio")
    return troupe::serve_stdio(server) ? 0 : 1;

  troupe::host host{troupe::config{}};
  host.connect("counter", server).get().value();

  const auto scope = host.main_scope();
  scope.call("mcp__counter__add", {{"amount", 40}}).get().value();
  scope.call("mcp__counter__add", {{"amount", 2}}).get().value();
  std::cout << "total: " << scope.call("mcp__counter__total", {}).get()->text() << '\n';
}
