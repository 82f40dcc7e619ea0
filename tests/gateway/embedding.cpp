// The gateway as a host's program uses it.

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include <troupe/gateway.hpp>
#include <troupe/host.hpp>

#include "services/gateway/access.hpp"
#include "tests/gateway/support/served.hpp"
#include "tests/support/counter.hpp"

using namespace troupe::test;

namespace {

troupe::config with_faulty_server(const temp_dir& folder, const troupe::settings& rules = {}) {
  return {.servers = {{.name = "a",
                       .command = TROUPE_BIN_DIR "/faulty-server",
                       .args = {"--extras", "--journal", folder.path() / "a"}}},
          .settings = rules,
          .project_dir = folder.path()};
}

int port_in(const std::string& url) {
  return std::stoi(url.substr(url.rfind(':') + 1));
}

/// A client on one end of a pair of sockets.
struct socket_client {
  explicit socket_client(troupe::gateway& gateway, std::array<int, 2> ends = make_ends())
      : gone(gateway.serve(ends[0], ends[0], {.name = "mine"})), wire(wire_client::adopt(ends[1])) {
    close(ends[0]);
    wire.send(initialize() + '\n');
  }

  static std::array<int, 2> make_ends() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    return ends;
  }

  void start(const std::string& method, const std::string& members, const std::string& id = "1") {
    wire.send(legacy_request(id, method, members) + '\n');
  }

  std::string ask(const std::string& method, const std::string& members = {}) {
    start(method, members, "9");
    for (;;)
      if (auto line = wire.read_line().value(); !lacks(line, "'id':9")) return line;
  }

  troupe::pending<void> gone;
  wire_client wire;
};

const troupe::gateway_options patient{
    .settings = {.drain_timeout = patience, .list_wait = patience}};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(embedding_tests, temp_dir)

CAF_TEST(what must precede the first client is done only once the address is had) {
  troupe::gateway first{troupe::local_server{{.name = "first"}}};
  troupe::gateway second{troupe::local_server{{.name = "second"}}};
  int bound = 0;
  const auto listen = [&](troupe::gateway& gateway, const std::string& address) {
    return troupe::gateway_access::listen(gateway, address, {}, [&] { ++bound; });
  };
  const auto taken = port_in(listen(first, "127.0.0.1:0").value());
  CAF_CHECK_EQUAL(bound, 1);
  CAF_CHECK(!listen(second, "8080"));
  CAF_CHECK(!listen(second, "127.0.0.1:" + std::to_string(taken)));
  CAF_CHECK_EQUAL(bound, 1);
}

CAF_TEST(a client gets only what the scope allows and each call is recorded) {
  troupe::host host{with_faulty_server(*this)};
  const auto scope =
      host.open_scope("narrow", {.allow = {"mcp__a__echo", "mcp__a__pid"},
                                 .approve = [](const auto& asked, const auto& respond) {
                                   respond(asked.tool.own_name == "echo");
                                 }});
  std::string records;
  {
    auto options = patient;
    options.on_call = [&](const troupe::call_record& call) {
      records += call.client + ' ' + call.name + ' ' + call.outcome + ';';
    };
    troupe::gateway gateway{scope, options};
    socket_client client{gateway};
    CAF_CHECK(lacks(client.ask("tools/list"), "a__cwd"));
    CHECK_JSON(client.ask("resources/list"), "'resources':[]");
    CHECK_JSON(client.ask("tools/call", "'name':'a__echo','arguments':{'text':'hi'}"),
               "'text':'hi'");
    CHECK_CONTAINS(client.ask("tools/call", "'name':'a__pid'"), "not approved");
    CHECK_CONTAINS(client.ask("tools/call", "'name':'a__cwd'"), "may not call");
  }
  CAF_CHECK_EQUAL(records, "mine echo ok;mine pid denied;mine cwd denied;");
}

CAF_TEST(a call through a scope that has been closed fails at once) {
  troupe::host host{with_faulty_server(*this)};
  const auto scope = host.open_scope("guests");
  troupe::gateway gateway{scope, patient};
  socket_client calling{gateway};
  CHECK_JSON(calling.ask("tools/call", "'name':'a__pid'"), "'result'");
  scope.close();
  socket_client late{gateway};
  CHECK_JSON(late.ask("tools/call", "'name':'a__pid'"), "'code':'cancelled'");
  mcp_client modern{port_in(gateway.listen("127.0.0.1:0").value()), true};
  CHECK_JSON(modern.call("a__pid").body, "'code':'cancelled'");
}

CAF_TEST(what the receiver of the records throws is logged) {
  troupe::test::counter logged;
  troupe::host host{with_faulty_server(*this), {.logger = [&](const troupe::log_record& record) {
                      if (record.message.ends_with("no room")) logged.add();
                    }}};
  auto options = patient;
  options.on_call = [](const troupe::call_record&) { throw std::runtime_error{"no room"}; };
  troupe::gateway gateway{host.main_scope(), options};
  socket_client{gateway}.ask("tools/call", "'name':'a__pid'");
  CAF_CHECK(logged.reaches(1));
}

CAF_TEST(a relayed call has no limit on silence unless one is set) {
  troupe::host host{with_faulty_server(*this, {.tool_timeout = troupe::milliseconds{1},
                                               .max_tool_timeout = troupe::milliseconds{300}})};
  troupe::gateway gateway{host.main_scope(), patient};
  CHECK_CONTAINS(socket_client{gateway}.ask("tools/call", "'name':'a__hang'"),
                 "the most that a call may take");
}

CAF_TEST(a client that leaves has its calls cancelled at once) {
  troupe::host host{with_faulty_server(*this)};
  troupe::gateway gateway{host.main_scope(), {.settings = {.drain_timeout = {}}}};
  std::optional<socket_client> client{gateway};
  const auto gone = client->gone;
  client->start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for_text(path() / "a", "hang"));
  client.reset();
  CAF_CHECK(gone.get());
  CAF_CHECK(wait_for_text(path() / "a", "notifications/cancelled"));
}

CAF_TEST(a client that leaves too much unread is dropped) {
  troupe::host host{with_faulty_server(*this)};
  troupe::gateway gateway{host.main_scope(), {.limits = {.queued_bytes = 100'000}}};
  socket_client client{gateway};
  for (int id = 1; id <= 20; ++id)
    client.start("tools/call", "'name':'a__blob','arguments':{'bytes':100000}", std::to_string(id));
  CAF_CHECK(client.gone.get().error().code == troupe::errc::limit);
}

CAF_TEST(a gateway may outlive its host) {
  std::optional<troupe::host> host{with_faulty_server(*this)};
  const auto scope = host->main_scope();
  troupe::gateway gateway{scope, patient};
  mcp_client remote{port_in(gateway.listen("127.0.0.1:0").value()), false};
  socket_client client{gateway};
  client.start("tools/call", "'name':'a__hang'");
  CAF_REQUIRE(wait_for_text(path() / "a", "hang"));
  host.reset();
  CAF_CHECK(client.gone.get().error().code == troupe::errc::cancelled);
  CAF_CHECK_EQUAL(remote.ask("ping").status, 0);
  CAF_CHECK(gateway.drain().get());
  CAF_CHECK(!troupe::gateway{scope}.listen("127.0.0.1:0"));
}

CAF_TEST(each client of a server that is served alone has an instance of its own) {
  troupe::local_server server{{.name = "counter"}};
  server.for_each_client([](troupe::local_server& instance) {
    instance.add_tool({.name = "count"},
                      [count = std::make_shared<std::atomic<int>>()](const troupe::request&) {
                        return std::to_string(++*count);
                      });
  });
  troupe::gateway gateway{server};
  const troupe::http_access limited{{{{"secret", "", {"a__*"}}}}};
  CAF_CHECK(!gateway.listen("127.0.0.1:0", limited));
  const int port = port_in(gateway.listen("localhost:0").value());
  CAF_CHECK(!gateway.listen("127.0.0.1:0"));
  mcp_client first{port, false};
  first.call("count");
  CHECK_JSON(first.call("count").body, "'text':'2'");
  CHECK_JSON(mcp_client(port, false).call("count").body, "'text':'1'");
  CHECK_JSON(mcp_client(port, true).call("count").body, "'text':'1'");
  socket_client local{gateway};
  CHECK_JSON(local.ask("tools/call", "'name':'count'"), "'text':'1'");
  local.gone.cancel();
  CAF_CHECK(!local.wire.read_line());
  CAF_CHECK(gateway.drain().get());
}

CAF_TEST(a client that is behind hears of a flood once a second and misses nothing) {
  auto shared = with_faulty_server(*this);
  shared.servers.front().share = troupe::share_mode::project;
  troupe::host host{shared};
  troupe::gateway gateway{host.main_scope(), patient};
  socket_client client{gateway};
  socket_client unburdened{gateway};
  client.ask("tools/list");
  unburdened.ask("tools/list");
  // More than a client may leave unread before it counts as behind.
  client.start("tools/call", "'name':'a__blob','arguments':{'bytes':6000000}");
  CAF_REQUIRE(client.wire.skip_to("xxxx"));

  const auto began = std::chrono::steady_clock::now();
  for (int number = 0; number < 40; ++number)
    host.main_scope()
        .call("mcp__a__add_tool",
              troupe::json_text::parse(q("{'name':'new" + std::to_string(number) + "'}")).value())
        .get()
        .value();
  // The last news is of another kind, to show that what was gathered is told in the end.
  host.reconnect("a").get().value();
  host.servers().get().value();
  const auto seconds = (std::chrono::steady_clock::now() - began) / std::chrono::seconds{1};

  const auto notices_of = [](socket_client& reader) {
    long count = 0;
    for (std::string line; lacks(line, "was restarted");) {
      line = reader.wire.read_line().value();
      count += lacks(line, "tools/list_changed") ? 0 : 1;
    }
    return count;
  };
  const auto gathered = notices_of(client);
  CAF_CHECK_GREATER(gathered, 0);
  CAF_CHECK_LESS_OR_EQUAL(gathered, seconds + 3);
  CAF_CHECK_GREATER(notices_of(unburdened), 30);
}

CAF_TEST_FIXTURE_SCOPE_END()
