// Many open streams and slow calls hold nothing up, and cost no threads.

#include <sys/resource.h>

#include <filesystem>
#include <iterator>

#include "tests/oauth/mock/issuer.hpp"
#include "tests/remote/remote_host.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

long thread_count() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(load_tests, remote_host)

CAF_TEST(a quick call and a refresh pass 200 open streams and 1000 slow calls) {
  constexpr std::size_t streams = 200;
  constexpr std::size_t slow_calls = 1000;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = std::max<rlim_t>(descriptors.rlim_cur, 2048);
  CAF_REQUIRE_EQUAL(setrlimit(RLIMIT_NOFILE, &descriptors), 0);

  // The streams are refused at first, so that the threads can be counted without them.
  mock_issuer issuer;
  serve({{"era", "modern"}});
  mock->fault("subscriptions/listen", {{"status", 503}, {"times", 1'000'000}});
  for (std::size_t copy = 1; copy < streams; ++copy) {
    auto another = entry();
    another.name += std::to_string(copy);
    setup.servers.push_back(std::move(another));
  }
  setup.servers.push_back(
      {.name = "guarded", .transport = transport_kind::http, .url = issuer.mcp_url()});
  setup.settings.tool_timeout = setup.settings.connect_timeout = milliseconds{0};
  host.emplace(setup, options);
  host->wait_ready().get().value();
  host->login("guarded",
              {[&](const std::string& link) { mock_issuer::visit(issuer.approve(link)); }})
      .get()
      .value();
  const auto whoami = [&] {
    return outcome_of(host->main_scope().call(tool_id{"guarded", "whoami"}, json::object()));
  };
  const auto first_token = whoami();
  const auto threads = thread_count();

  mock->order("no_faults");
  mock->seen("stream", streams);
  std::vector<pending<tool_result>> calls;
  calls.reserve(slow_calls);
  while (calls.size() < slow_calls) calls.push_back(begin("slow"));
  mock->seen("tools/call", slow_calls);
  CAF_CHECK_EQUAL(call("echo"), "hi");
  CAF_CHECK_EQUAL(thread_count(), threads);

  issuer.drop_access_tokens();
  const auto second_token = whoami();
  CAF_CHECK(second_token.starts_with("Bearer ") && second_token != first_token);
  CAF_CHECK_EQUAL(issuer.count("refresh_token"), 1);
  CAF_MESSAGE(threads << " threads before the load, " << thread_count() << " after the refresh");
  CAF_CHECK_EQUAL(mock->count("closed subscriptions/listen"), 0U);
  CAF_CHECK(std::ranges::none_of(calls, &pending<tool_result>::ready));

  mock->order("release");
  CAF_CHECK(
      std::ranges::all_of(calls, [](const auto& one) { return outcome_of(one) == "at last"; }));
  host.reset();
}

CAF_TEST_FIXTURE_SCOPE_END()
