#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

#include "tests/api/real_host.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct detached {
  struct promise_type {
    detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

detached echo_twice(host& owner, std::string& heard, counter& done) {
  co_await owner.wait_ready();
  const auto through = owner.main_scope();
  const json arguments{{"text", "ho"}};
  for (int round = 0; round < 2; ++round) {
    const auto answer = co_await through.call("mcp__peer__echo", arguments);
    heard += answer->text();
  }
  done.add();
}

struct running_host : real_host {
  counter done;

  running_host() {
    add("peer");
    start();
  }

  ~running_host() { host.reset(); }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(threading_tests, running_host)

CAF_TEST(many threads each get their own answers) {
  std::atomic<int> right{0};
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread)
    threads.emplace_back([&, thread] {
      const auto mine = host->open_scope(std::to_string(thread % 2));
      for (int number = 0; number < 100; ++number) {
        const auto text = std::to_string(thread * 1000 + number);
        right += mine.call("mcp__peer__echo", {{"text", text}}).get()->text() == text ? 1 : 0;
      }
    });
  threads.clear();
  CAF_CHECK_EQUAL(right.load(), 400);
}

CAF_TEST(a coroutine awaits calls) {
  std::string heard;
  echo_twice(*host, heard, done);
  CAF_REQUIRE(done.reaches(1));
  CAF_CHECK_EQUAL(heard, "hoho");
}

CAF_TEST(waiting inside a callback fails instead of blocking) {
  errc code{};
  begin("peer", "pid").then([&](const auto&) {
    code = call("peer", "hang").error().code;
    done.add();
  });
  CAF_REQUIRE(done.reaches(1));
  CAF_CHECK(code == errc::usage);
}

CAF_TEST(handlers may wait for calls but never all at once) {
  constexpr int handlers = 136;
  constexpr int may_wait = 128;
  counter refused;
  const auto hanging = begin("peer", "hang");
  local_server inner{{.name = "inner"}};
  inner.add_tool({.name = "wait"}, [&](const request&) {
    const auto code = hanging.get().error().code;
    if (code == errc::usage) refused.add();
    return std::string{to_string(code)};
  });
  inner.add_tool({.name = "relay"}, [&](const request&) { return echo("peer"); });
  host->connect("inner", inner).get().value();
  CAF_CHECK_EQUAL(call("inner", "relay")->text(), "hi");
  std::vector<pending<tool_result>> waiting;
  waiting.reserve(handlers);
  for (int each = 0; each < handlers; ++each) waiting.push_back(begin("inner", "wait"));
  CAF_CHECK(refused.reaches(handlers - may_wait));
  hanging.cancel();
  const auto waited = [](const auto& each) { return each.get()->text() == "cancelled"; };
  CAF_CHECK_EQUAL(std::ranges::count_if(waiting, waited), may_wait);
}

CAF_TEST(the longest limit of any duration waits) {
  CAF_CHECK(begin("peer", "pid").wait_for(std::chrono::hours::max()));
  CAF_CHECK(!begin("peer", "hang").wait_for(std::chrono::hours::min()));
}

CAF_TEST(what a callback throws is logged even to a logger that throws) {
  options.logger = [&](const log_record& record) {
    if (record.message == "a callback threw an exception: oops") done.add();
    throw std::runtime_error{"oops"};
  };
  start();
  host->servers().then([](const auto&) { throw std::runtime_error{"oops"}; });
  CAF_CHECK(done.reaches(1));
  CAF_CHECK_EQUAL(echo("peer"), "hi");
  host.reset();
  CAF_CHECK_EQUAL(done.count(), 1);
}

CAF_TEST(progress ends before the result) {
  double last = 0;
  const call_options watching{.on_progress = [&](const progress& report) { last = report.done; }};
  host->main_scope().call("mcp__peer__progress", {{"steps", 50}}, watching).get().value();
  CAF_CHECK_EQUAL(last, 50.0);
}

CAF_TEST(a stalled listener holds up no other and no call) {
  counter release;
  const auto stalls = host->on_notification([&](const notification&) { release.reaches(1); });
  const auto listens = host->on_notification([&](const notification&) { done.add(); });
  CAF_CHECK(call("peer", "flood", {{"count", 10}}).has_value());
  CAF_CHECK(done.reaches(10));
  release.add();
}

CAF_TEST(destroying a host answers calls in flight and its handles stay safe) {
  const auto outlives = host->open_scope("outlives");
  auto listening = host->on_status([](const server_info&) {});
  const auto hanging = outlives.call("mcp__peer__hang", {});
  CAF_REQUIRE(wait_for_text(dir.path() / "peer", "\"hang\""));
  hanging.then([&](const auto&) { done.add(); });
  host.reset();
  CAF_CHECK(hanging.ready() && hanging.get().error().delivery == delivery::may_have_run);
  CAF_CHECK(done.reaches(1));
  hanging.cancel();
  listening.reset();
  CAF_CHECK(outlives.call("mcp__peer__echo", {}).get().error().code == errc::cancelled);
  CAF_CHECK(outlives.open_child("child").tools().empty());
}

CAF_TEST(a host can be destroyed inside its own callback) {
  const auto hanging = host->open_scope("opened here").call("mcp__peer__hang", {});
  counter registered;
  begin("peer", "pid").then([&](const auto&) {
    registered.reaches(1);
    host.reset();
    done.add();
  });
  registered.add();
  CAF_REQUIRE(done.reaches(1));
  CAF_CHECK(hanging.ready());
}

CAF_TEST(two hosts share nothing and install no signal handler) {
  real_host other;
  other.add("peer");
  other.start();
  const auto theirs = other.pid_of("peer");
  CAF_CHECK_NOT_EQUAL(pid_of("peer"), theirs);
  host.reset();
  CAF_CHECK_EQUAL(other.pid_of("peer"), theirs);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    CAF_CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

CAF_TEST(an in process server joins the catalog and can ask the host) {
  options.on_elicit = [](const question& asked, const responder<json_text>& answer) {
    answer(json_text::from({{"action", "accept"}, {"content", {{"name", asked.server}}}}));
  };
  start();
  local_server greeter{{.name = "greeter"}};
  greeter.add_tool({.name = "greet"}, [](const request& asked) {
    const json form{{"message", "Who?"},
                    {"requestedSchema", {{"type", "object"}, {"properties", json::object()}}}};
    return "Hello, " + asked.elicit(form).get()->value()["content"]["name"].get<std::string>();
  });
  CAF_CHECK(host->connect("local", greeter).get()->transport == transport_kind::in_process);
  CAF_CHECK_EQUAL(host->main_scope().call("mcp__local__greet", {}).get()->text(), "Hello, local");
}

CAF_TEST(a thread that runs the callbacks can block without waiting for itself) {
  std::mutex mutex;
  std::deque<std::function<void()>> loop;
  options.autostart = false;
  options.executor = [&](std::function<void()> task) {
    const std::lock_guard lock{mutex};
    loop.push_back(std::move(task));
  };
  start();
  std::thread::id ran_on;
  const auto listening = host->on_tools_changed([&] { ran_on = std::this_thread::get_id(); });
  host->start();
  CAF_CHECK_EQUAL(host->wait_ready({.timeout = milliseconds{0}}).get()->connected.size(), 1U);
  const call_options watching{.on_progress = [](const progress&) {}};
  CAF_CHECK(
      host->main_scope().call("mcp__peer__progress", {{"steps", 3}}, watching).get().has_value());
  host.reset();
  for (; !loop.empty(); loop.pop_front()) loop.front()();
  CAF_CHECK(ran_on == std::this_thread::get_id());
}

CAF_TEST(a stalled continuation holds up no result) {
  counter release;
  begin("peer", "pid").then([&](const auto&) {
    done.add();
    release.reaches(1);
    done.add();
  });
  CAF_REQUIRE(done.reaches(1));
  const call_options watching{.on_progress = [](const progress&) {}};
  CAF_CHECK(host->main_scope()
                .call("mcp__peer__progress", {{"steps", 3}}, watching)
                .wait_for(patience / 2));
  release.add();
  CAF_CHECK(done.reaches(2));
}

CAF_TEST_FIXTURE_SCOPE_END()
