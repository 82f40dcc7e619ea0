#include "tests/compatibility/release_1_0/common.hpp"

using namespace troupe;
using namespace troupe::test;

CAF_TEST(a client calls a server that the coordinator has placed on a node) {
  const temp_dir home;
  const auto folder = [&](const char* name) -> std::string { return home.path() / "tls" / name; };
  init_cluster(home.path() / "tls", {"hub", "a", "guest"}).value();
  const auto node = start_node(config_in(home), {.tls_dir = folder("a"),
                                                 .address = "127.0.0.1:0",
                                                 .allowed_commands = {"*/faulty-server"}})
                        .value();
  auto setup = config_in(home, {child_server("far")});
  setup.servers.front().node = {"a"};
  setup.settings.nodes = {{"a", cluster{node}.address()}};
  const auto hub = start_coordinator(setup, {folder("hub"), "127.0.0.1:0"}).value();
  const auto guest =
      join_cluster(config_in(home), {folder("guest"), cluster{hub}.address()}).value();
  guest.wait_ready().get().value();
  CAF_CHECK_EQUAL(echo_through(guest.main_scope(), "far"), "hi");

  const cluster whole{guest};
  CAF_CHECK_EQUAL(whole.status().get()->nodes.at(0).servers.at(0), "far");
  whole.drain("a").get().value();
  CAF_CHECK(whole.status().get()->nodes.at(0).draining);
  whole.resume("a").get().value();
  CAF_CHECK(!whole.status().get()->nodes.at(0).draining);
  cluster{node}.leave().get().value();
  CAF_CHECK(whole.leave().get().error().code == errc::usage);
}
