// What a host cannot bring about: a hung name server, a sleeping machine and no credit.

#include <future>

#include "protocol/wire/rpc.hpp"
#include "tests/remote/mock_server.hpp"
#include "tests/support/counter.hpp"
#include "tests/support/test.hpp"
#include "transports/remote/connector.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace troupe::transports;

namespace {

struct bare_connector {
  counter frames, gaps, ends;
  connection_end last_end;
  settings rules;
  reactor io;
  std::shared_ptr<remote_connector> connector;
  std::unique_ptr<connection> link;

  ~bare_connector() { drain(); }

  void open(const std::string& url, dns_resolver::source names = system_addresses) {
    connector = make_remote_connector(
        io, [](const auto& task) { task(); }, std::make_shared<memory_budget>(1 << 30),
        std::move(names));
    link =
        connector->open({.transport = transport_kind::http, .url = url}, rules,
                        {[this](const std::vector<protocol::frame>& arrived, std::size_t) {
                           for (const auto& one : arrived)
                             (one.what == protocol::frame::kind::stream_gap ? gaps : frames).add();
                         },
                         [this](connection_end end) {
                           last_end = std::move(end);
                           ends.add();
                         },
                         [](const credentials_request&) {}});
    request(1, "initialize");
  }

  void request(int id, const std::string& method, const std::string& params = "{}") const {
    link->send(protocol::write_request(id, method, params), id);
  }

  void open_session(mock_server& mock) {
    open(mock.url());
    CAF_REQUIRE(frames.reaches(1));
    link->send(protocol::write_notification("notifications/initialized", ""), 0);
    mock.seen("GET", 1);
    mock.order("notify", "notifications/message");
    CAF_REQUIRE(frames.reaches(2));
  }

  bool drain() {
    const auto drained = std::make_shared<counter>();
    link.reset();
    connector->when_drained([drained] { drained->add(); });
    return drained->reaches(1);
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(connection_tests, bare_connector)

CAF_TEST(a name server that hangs holds up neither another server nor the end) {
  std::promise<void> answered;
  const auto asked = std::make_shared<counter>();
  const auto returned = std::make_shared<counter>();
  open("http://slow.test/", [=, wait = answered.get_future().share()](const std::string& host) {
    if (host == "slow.test") {
      asked->add();
      wait.wait();
      returned->add();
    }
    return result<address_list>{error{errc::unreachable, "no such name"}};
  });
  CAF_REQUIRE(asked->reaches(1));

  std::promise<std::string> cause;
  auto other =
      connector->open({.transport = transport_kind::http, .url = "http://quick.test/"}, {},
                      {{}, [&](const connection_end& end) { cause.set_value(end.cause); }});
  other->send(protocol::write_request(1, "initialize", "{}"), 1);
  CHECK_CONTAINS(cause.get_future().get(), "the name quick.test was not found (no such name)");
  other.reset();
  CAF_CHECK(drain());
  answered.set_value();
  CAF_CHECK(returned->reaches(1));
}

CAF_TEST(the next address is tried when one refuses) {
  mock_server mock;
  open("http://two.test:" + mock.port(), [](const std::string&) {
    return result{address_list{protocol::parse_address("127.0.0.2").value(),
                               protocol::parse_address("127.0.0.1").value()}};
  });
  CAF_CHECK(frames.reaches(1));
}

CAF_TEST(after sleep the pool is dropped and the stream opened again) {
  mock_server mock;
  open_session(mock);
  request(2, "tools/list");
  CAF_REQUIRE(frames.reaches(3));
  connector->on_wake();
  mock.seen("closed GET", 1);
  CAF_CHECK(mock.seen("GET", 2)[1]["port"] != mock.seen("tools/list")[0]["port"]);
  CAF_CHECK(gaps.reaches(1));
}

CAF_TEST(a loss just after sleep is not the fault of the server) {
  std::optional<mock_server> mock{std::in_place};
  open_session(*mock);
  connector->on_wake();
  CAF_REQUIRE(gaps.reaches(1));
  mock.reset();
  CAF_REQUIRE(ends.reaches(1));
  CAF_CHECK(last_end.blameless);
}

CAF_TEST(a call that outlasts a login is cancelled in its own session) {
  mock_server mock;
  open_session(mock);
  request(2, "tools/call", R"({"name":"slow","arguments":{}})");
  const auto first = mock.seen("tools/call", 1)[0]["headers"]["mcp-session-id"];
  link->restart_session();
  link->renew({1, protocol::launch{}});
  CAF_CHECK(mock.seen("GET", 2)[1]["headers"]["mcp-session-id"] != first);
  link->withdraw(2);
  link->send(protocol::write_notification("notifications/cancelled", R"({"requestId":2})"), 0);
  CAF_CHECK_EQUAL(mock.seen("notifications/cancelled", 1)[0]["headers"]["mcp-session-id"], first);
}

CAF_TEST(a renewal that is never answered ends the connection with its calls unsent) {
  rules.startup_timeout = milliseconds{50};
  mock_server mock;
  open_session(mock);
  mock.fault("initialize", {{"hang", true}});
  mock.order("forget_sessions");
  request(2, "tools/call");
  CAF_REQUIRE(ends.reaches(1));
  CAF_CHECK_EQUAL(std::ranges::count(last_end.unsent, 2), 1);
}

CAF_TEST(reading stops while frames are not acknowledged) {
  constexpr std::size_t large = 3 << 20;
  mock_server mock;
  open_session(mock);
  request(2, "tools/call", json{{"name", "echo"}, {"arguments", {{"size", large}}}}.dump());
  CAF_REQUIRE(frames.reaches(3));
  request(3, "tools/list");
  mock.seen("tools/list", 1);
  // The reply was written before this request was noted, so it could have been read by now.
  request(4, "resources/list");
  mock.seen("resources/list", 1);
  CAF_CHECK_EQUAL(frames.count(), 3);
  link->acknowledge(large);
  CAF_CHECK(frames.reaches(5));
}

CAF_TEST_FIXTURE_SCOPE_END()
