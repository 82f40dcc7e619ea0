// conformance-server PORT: the conformance runner's fixtures at http://127.0.0.1:PORT/mcp, until
// SIGTERM or SIGINT. With `--stdio` in place of a port, it serves one client there.

#include <csignal>
#include <iostream>

#include "tests/conformance/server/fixtures.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: conformance-server PORT | --stdio\n";
    return 2;
  }
  troupe::local_server server{{.name = "conformance", .version = "1"}};
  fixtures::add_offers(server);
  fixtures::add_inputs(server);
  if (argv[1] == std::string{"--stdio"}) return troupe::serve_stdio(server) ? 0 : 1;

  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  sigprocmask(SIG_BLOCK, &stops, nullptr);

  troupe::gateway gateway{server};
  const auto url = gateway.listen(std::string{"127.0.0.1:"} + argv[1]);
  if (!url) {
    std::cerr << url.error().message << '\n';
    return 1;
  }
  std::cerr << "Serving MCP at " + *url + '\n';
  int received = 0;
  sigwait(&stops, &received);
  return gateway.drain().get() ? 0 : 1;
}
