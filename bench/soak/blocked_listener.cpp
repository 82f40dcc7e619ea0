// A host whose notification listener never returns. It serves the configured servers over HTTP, so
// that the flood can call them, until its input ends.

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <limits>

#include <troupe/config.hpp>
#include <troupe/gateway.hpp>
#include <troupe/host.hpp>

int main() try {
  troupe::host host{troupe::load_config(".").value()};
  const auto listening = host.on_notification([](const troupe::notification&) {
    std::cout << "blocked\n" << std::flush;
    for (;;) pause();
  });
  troupe::gateway gateway{host.main_scope(), {.settings = {.request_timeout = {}}}};
  std::cout << gateway.listen("127.0.0.1:0").value() << '\n' << std::flush;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  // The destructors would wait for the listener.
  std::_Exit(0);
} catch (const troupe::bad_result& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
