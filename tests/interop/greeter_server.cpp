// The server that the official clients are tried against.

#include <nlohmann/json.hpp>

#include <troupe/local_server.hpp>

int main() {
  troupe::local_server server{{.name = "greeter"}};
  server.add_tool({.name = "greet"}, [](const troupe::request& call) {
    return "Hello, " + call.arguments().value("name", "world");
  });
  server.add_tool({.name = "add",
                   .input_schema = R"({"type": "object", "required": ["a", "b"],
                           "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}})",
                   .output_schema = R"({"type": "object", "required": ["sum"],
                            "properties": {"sum": {"type": "integer"}}})"},
                  [](const troupe::request& call) {
                    const auto numbers = call.arguments();
                    return troupe::json{{"sum", numbers["a"].get<int>() + numbers["b"].get<int>()}};
                  });
  return troupe::serve_stdio(server) ? 0 : 1;
}
