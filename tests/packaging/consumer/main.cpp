// Calls the counter server that its arguments start.

#include <filesystem>
#include <iostream>

#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  // As a daemon would. The library may have been loaded by a relative path.
  std::filesystem::current_path("/");
  troupe::host host{
      {.servers = {{.name = "counter", .command = argv[1], .args = {argv + 2, argv + argc}}}}};
  const auto reply =
      host.main_scope().call(troupe::tool_id{"counter", "add"}, {{"amount", 42}}).get();
  std::cout << (reply ? reply->text() : reply.error().message) << '\n';
  return reply ? 0 : 1;
}
