// Sessions, tokens, people and resources of a gateway, over loopback HTTP. Their clients are in
// this process, and count too.

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <deque>
#include <optional>
#include <stdexcept>

#include <troupe/gateway.hpp>

#include "bench/common/scan.hpp"
#include "bench/driver/client.hpp"
#include "bench/scale/kinds.hpp"

namespace troupe::bench {
namespace {

/// As JSON text.
std::string uri_of(long resource) {
  return "\"item:" + std::to_string(resource) + '"';
}

class session {
 public:
  session(long port, meter& measured, std::string token = {})
      : link_({.kind = transport::http, .port = port, .token = std::move(token)}, 60),
        measured_(measured) {
    if (!link_.open()) throw std::runtime_error("cannot connect to the gateway");
    const auto greeting = ask("initialize", R"("protocolVersion":"2025-11-25","capabilities":{},)"
                                            R"("clientInfo":{"name":"bench","version":"1"})");
    link_.set_protocol_version(scan::unquote(scan::member(greeting, "protocolVersion")));
    link_.notify("notifications/initialized");
  }

  void list_tools() {
    const auto page = ask("tools/list", "");
    std::string names;
    scan::items tools(scan::member(page, "tools"));
    for (std::string_view each; !(each = tools.next()).empty();)
      names += scan::member(each, "name");
    measured_.check(names == R"("bench__blob""bench__echo")", page);
  }

  void call() {
    measured_.echo([this](const std::string& arguments) {
      return ask("tools/call", R"("name":"bench__echo","arguments":)" + arguments);
    });
  }

  void read(long resource) {
    const auto uri = uri_of(resource);
    const auto answer = ask("resources/read", R"("uri":)" + uri);
    measured_.check(answer.find(R"("text":)" + uri) != std::string::npos, answer);
  }

 private:
  /// The result, or else whatever came in its place.
  std::string ask(std::string_view method, std::string_view members) {
    std::string answer;
    link_.on_reply = [&](long, std::string_view reply, double) {
      const auto found = scan::member(reply, "result");
      answer = found.empty() ? reply : found;
    };
    link_.request(method, members);
    while (link_.pending() > 0) link_.pump();
    measured_.check(link_.take_strays() == 0, "stray reply");
    return answer;
  }

  client link_;
  meter& measured_;
};

server_config bench_entry(long resources) {
  auto entry = echo_entry("bench");
  entry.args.insert(entry.args.end(), {"--resources", std::to_string(resources)});
  // Or else this gateway's first call would be told of the state that the warm-up has left.
  entry.stateless = true;
  return entry;
}

/// A gateway in front of one echo server, and its clients.
class served_echo {
 public:
  explicit served_echo(const trial& run, long resources = 0)
      : run_(run), runtime_(start_host(run, {bench_entry(resources)})) {}

  gateway& door() { return *door_; }

  void listen(const http_access& access = {}) {
    const auto url = door_->listen("127.0.0.1:0", access).value();
    port_ = std::stol(url.substr(url.rfind(':') + 1));
  }

  /// The session has listed the tools and made a call.
  session& open(std::string token = {}) {
    auto& opened = sessions_.emplace_back(port_, run_.measured, std::move(token));
    opened.list_tools();
    opened.call();
    return opened;
  }

  session& middle_session() { return sessions_[sessions_.size() / 2]; }

  void close() {
    sessions_.clear();
    door_->drain().get().value();
    door_.reset();
    // Behind the ends of the sessions' scopes.
    runtime_.servers().get().value();
  }

  void time_calls_and_close() {
    run_.measured.time_calls([&] { middle_session().call(); });
    run_.measured.tear_down([&] { close(); });
  }

 private:
  const trial& run_;
  const host runtime_;
  std::optional<gateway> door_{std::in_place, runtime_.main_scope()};
  long port_ = 0;
  std::deque<session> sessions_;
};

/// Each is a person of their own.
std::vector<access_token> make_tokens(long count) {
  std::vector<access_token> tokens;
  tokens.reserve(count);
  for (long each = 0; each < count; ++each)
    tokens.push_back({.secret = "made-up-secret-for-a-benchmark-" + std::to_string(each),
                      .name = "person" + std::to_string(each)});
  return tokens;
}

/// A client as on stdio, where it hears of updates on its one connection.
class subscriber {
 public:
  subscriber(gateway& door, meter& measured) : measured_(measured) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::runtime_error("cannot make a socket");
    const timeval patience{60, 0};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    served_ = door.serve(ends[1], ends[1]);
    ::close(ends[1]);
    input_ = fdopen(ends[0], "r");
  }
  ~subscriber() { std::fclose(input_); }
  subscriber(const subscriber&) = delete;
  subscriber& operator=(const subscriber&) = delete;

  void request(const std::string& method, const std::string& params) {
    dprintf(fileno(input_),
            R"({"jsonrpc":"2.0","id":%ld,"method":"%s","params":%s})"
            "\n",
            ++last_id_, method.c_str(), params.c_str());
  }

  /// Reads until so many updates have come. The last must be of that resource, if one is given.
  void await_updates(long count, const std::string& uri = {}) {
    std::array<char, 4096> part{};
    while (count > 0) {
      if (std::fgets(part.data(), part.size(), input_) == nullptr)
        throw std::runtime_error("an update is missing");
      if (std::strstr(part.data(), "notifications/resources/updated") != nullptr) --count;
    }
    measured_.check(std::strstr(part.data(), uri.c_str()) != nullptr, part.data());
  }

 private:
  meter& measured_;
  std::optional<pending<void>> served_;
  std::FILE* input_ = nullptr;
  long last_id_ = 0;
};

/// `subscribe` has the client subscribe to every resource.
void run_subscriber(const trial& run, const std::function<void(subscriber&)>& subscribe) {
  served_echo served{run, run.count};
  served.listen();
  served.open();
  std::optional<subscriber> client{std::in_place, served.door(), run.measured};
  run.measured.build_up([&] { subscribe(*client); });
  run.measured.time_calls([&] { served.middle_session().call(); });
  run.measured.tear_down([&] {
    client.reset();
    served.close();
  });
}

}  // namespace

void run_sessions(const trial& run) {
  served_echo served{run};
  served.listen();
  run.measured.build_up([&] {
    for (long each = 0; each < run.count; ++each) served.open();
  });
  served.time_calls_and_close();
}

void run_tokens(const trial& run) {
  served_echo served{run};
  const auto tokens = make_tokens(run.count);
  run.measured.build_up([&] {
    served.listen({.tokens = tokens});
    served.open(tokens.back().secret);
    served.door().set_access({.tokens = tokens}).value();
  });
  served.time_calls_and_close();
}

void run_people(const trial& run) {
  served_echo served{run};
  const auto tokens = make_tokens(run.count);
  run.measured.build_up([&] {
    served.listen({.tokens = tokens});
    for (const auto& token : tokens) served.open(token.secret);
  });
  served.time_calls_and_close();
}

void run_resources(const trial& run) {
  served_echo served{run, run.count};
  served.listen();
  auto& reader = served.open();
  run.measured.build_up([&] {
    for (long each = 0; each < run.count; ++each) reader.read(each);
  });
  run.measured.time_calls([&] { reader.read(run.count / 2); });
  run.measured.tear_down([&] { served.close(); });
}

void run_subscriptions(const trial& run) {
  run_subscriber(run, [&](subscriber& client) {
    client.request("initialize", R"({"protocolVersion":"2025-11-25","capabilities":{}})");
    for (long each = 0; each < run.count; ++each) {
      client.request("resources/subscribe", R"({"uri":)" + uri_of(each) + '}');
      client.await_updates(1, uri_of(each));
    }
  });
}

void run_listen(const trial& run) {
  run_subscriber(run, [&](subscriber& client) {
    std::string uris;
    for (long each = 0; each < run.count; ++each) uris += (each == 0 ? "" : ",") + uri_of(each);
    client.request("subscriptions/listen",
                   R"({"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
                   R"("io.modelcontextprotocol/clientCapabilities":{}},)"
                   R"("notifications":{"resourceSubscriptions":[)" +
                       uris + "]}}");
    client.await_updates(run.count);
  });
}

}  // namespace troupe::bench
