// Runs the servers configured for the user and the current project, and lists their tools. Given
// a tool's name and JSON arguments, calls it.

#include <iostream>

#include <troupe/troupe.hpp>

int main(int argc, char** argv) try {
  troupe::host host{troupe::load_config(".").value()};
  host.wait_ready().get().value();

  const auto scope = host.main_scope();
  for (const auto& tool : scope.tools()) std::cout << tool.name << ": " << tool.description << '\n';
  if (argc != 3) return 0;

  const auto reply = scope.call(argv[1], troupe::json_text::parse(argv[2]).value()).get().value();
  std::cout << reply.text() << '\n';
  return reply.is_error() ? 1 : 0;
} catch (const troupe::bad_result& failure) {
  std::cerr << to_string(failure.error().code) << ": " << failure.what() << '\n';
  return 1;
}
