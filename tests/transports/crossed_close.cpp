// A request that is written to a connection which its server has closed, or half closed.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "tests/support/test.hpp"
#include "tests/transports/stdio_fixture.hpp"
#include "transports/http/client/connection_pool.hpp"
#include "transports/os/sockets.hpp"

using namespace troupe;

namespace {

struct connected_pair {
  connected_pair() {
    const auto loopback = protocol::parse_address("127.0.0.1").value();
    const auto listener = transports::listen_on(loopback, 0);
    client = transports::begin_connect(loopback, transports::local_port(listener.get()));
    await(listener, POLLIN);
    server = transports::accept_connection(listener.get());
    await(client, POLLOUT);
  }

  /// With no `events`, it waits for a reset.
  static void await(const transports::unique_fd& socket, short events) {
    pollfd wanted{socket.get(), events, 0};
    CAF_REQUIRE_EQUAL(poll(&wanted, 1, 30'000), 1);
  }

  void send_after_close() const {
    await(client, POLLIN);
    CAF_REQUIRE_EQUAL(write(client.get(), "x", 1), 1);
  }

  transports::unique_fd client, server;
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(crossed_close_tests, connected_pair)

CAF_TEST(a server that had closed has refused the request) {
  server = {};
  send_after_close();
  await(client, 0);
  CAF_CHECK(transports::last_write_of(client.get()).was_refused);
}

CAF_TEST(a server that had closed only its output may have read the request) {
  shutdown(server.get(), SHUT_WR);
  const int delays_acknowledgements = 0;
  setsockopt(server.get(), IPPROTO_TCP, TCP_QUICKACK, &delays_acknowledgements, sizeof(int));
  send_after_close();
  await(server, POLLIN);
  CAF_CHECK(!transports::last_write_of(client.get()).was_refused);
}

CAF_TEST(the pool notices a close that the reactor has not yet reported) {
  shutdown(server.get(), SHUT_WR);
  await(client, POLLIN);
  transports::reactor io;
  bool was_reused = true;
  test::run_on(io, [&] {
    transports::connection_pool pool{io};
    const auto origin = protocol::parse_url("http://127.0.0.1/").value();
    pool.put(origin, std::make_unique<transports::byte_stream>(io, std::move(client)), {});
    was_reused = pool.take(origin) != nullptr;
  });
  CAF_CHECK(!was_reused);
}

CAF_TEST_FIXTURE_SCOPE_END()
