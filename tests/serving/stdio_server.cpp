// The child process of the stdio tests. Its argument is the drain timeout in milliseconds.

#include <unistd.h>

#include <iostream>

#include <troupe/local_server.hpp>

using troupe::request;

int main(int argc, char** argv) {
  troupe::local_server server{{"child"}};
  server.add_tool({.name = "echo"}, [](const request& call) { return call.raw_arguments(); })
      .add_tool({.name = "print"},
                [](const request&) {
                  std::cout << "stray output\n";
                  return "printed";
                })
      .add_tool({.name = "outlast_input"},
                [](const request& call) {
                  // Nothing but end of input settles a question that the client ignores.
                  return call.roots().get() ? "answered" : "input ended";
                })
      .add_tool({.name = "flood"}, [](const request&) { return std::string(8 << 20, 'x'); })
      .add_tool({.name = "hang"}, [](const request& call) {
        call.log(troupe::severity::info, "hanging");
        ::pause();
      });

  const troupe::milliseconds drain{argc > 1 ? std::stoi(argv[1]) : 0};
  const auto served = troupe::serve_stdio(server, {.drain_timeout = drain});
  if (!served) std::cerr << served.error().message << '\n';
  return served ? 0 : 1;
}
