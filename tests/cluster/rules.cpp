#include <random>

#include "protocol/cluster/chunk_multiplexer.hpp"
#include "protocol/cluster/placement.hpp"
#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;
using namespace std::chrono_literals;

namespace {

using protocol::chunk_multiplexer;

struct stream_pair {
  chunk_multiplexer near, far;
  words arrived;

  void push(chunk_multiplexer::stream_id stream, const std::string& text) {
    near.push(stream, {text.begin(), text.end()});
  }

  /// Returns how many bytes went before an acknowledgement could come.
  std::size_t one_round() {
    std::size_t sent = 0;
    for (auto chunk = near.next_chunk(); !chunk.empty(); chunk = near.next_chunk()) {
      sent += chunk.size();
      well_formed = far.feed(chunk, [this](std::string_view whole) {
        arrived.emplace_back(whole);
      }) && well_formed;
    }
    well_formed = near.feed(far.next_chunk(), nullptr) && well_formed;
    return sent;
  }

  bool well_formed = true;
};

struct two_nodes {
  using availability = protocol::placement::availability;

  two_nodes() {
    plan.set_rules({});
    for (const auto* node : {"a", "b"}) {
      plan.set_availability(node, availability::open);
      plan.on_lease(node, start + 10s);
    }
  }

  std::string place(const std::string& server, milliseconds when) {
    auto node = plan.choose(server, both, start + when);
    if (!node.empty()) plan.place(server, both, node);
    return node;
  }

  const words both{"a", "b"};
  const protocol::time_point start{1h};
  protocol::placement plan{start};
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(parcel_tests, stream_pair)

CAF_TEST(
    no more than a quarter MiB is ever unacknowledged and a small message overtakes a large one) {
  const std::string large(std::size_t{4} << 20, 'x');
  push(1, large);
  push(1, "behind");
  std::size_t most = one_round();
  push(2, "beside");
  while (near.backlog() > 0) most = std::max(most, one_round());
  CAF_CHECK_LESS_OR_EQUAL(most, std::size_t{256} << 10);
  CAF_CHECK(arrived == (words{"beside", large, "behind"}));
}

CAF_TEST(messages of any size arrive whole and in the order of their senders) {
  std::minstd_rand random{7};  // NOLINT(cert-msc51-cpp)
  std::map<char, words> sent, received;
  for (int count = 0; count < 300; ++count) {
    const char stream = static_cast<char>('a' + random() % 4);
    const auto size =
        random() % 8 == 0 ? chunk_multiplexer::chunk_bytes - random() % 40 : random() % 3'000;
    push(stream - 'c',
         sent[stream].emplace_back(stream + std::to_string(count) + std::string(size, '.')));
    if (random() % 30 == 0) one_round();
  }
  while (near.backlog() > 0) one_round();
  for (const auto& message : arrived) received[message.front()].push_back(message);
  CAF_CHECK(well_formed && sent == received);
}

CAF_TEST(a small message costs no acknowledgement unless the sender insists) {
  push(1, "small");
  one_round();
  CAF_CHECK(!near.is_delivered());
  near.request_acks();
  one_round();
  CAF_CHECK(near.is_delivered());
  push(1, "cut short");
  CAF_CHECK(!far.feed(near.next_chunk().substr(0, 15), nullptr));
}

CAF_TEST_FIXTURE_SCOPE_END()

CAF_TEST_FIXTURE_SCOPE(placement_tests, two_nodes)

CAF_TEST(the least loaded candidate wins) {
  plan.place("fixed", {"a"}, "a");
  CAF_CHECK_EQUAL((words{place("1", 10s), place("2", 10s), place("3", 10s)}),
                  (words{"b", "a", "b"}));
}

CAF_TEST(a new coordinator waits out a lease and a stop unless there is one candidate) {
  CAF_CHECK_EQUAL(plan.choose("fixed", {"b"}, start), "b");
  CAF_CHECK_EQUAL(place("s", 5'099ms), "");
  CAF_CHECK_EQUAL(place("s", 5'100ms), "a");
}

CAF_TEST(the server of a lost node waits out the last lease and a stop even if the node is back) {
  place("s", 10s);
  plan.on_lease("a", start + 20s);
  plan.on_loss("a");
  plan.set_availability("a", availability::open);
  plan.on_lease("a", start + 21s);
  CAF_CHECK(plan.fenced_until("s", both, start + 21s) == start + 25'100ms);
  CAF_CHECK_EQUAL(place("s", 25'099ms), "");
  CAF_CHECK_EQUAL(place("s", 25'100ms), "a");
}

CAF_TEST(a changed entry starts at once only where its old one stops) {
  place("s", 10s);
  plan.place("other", {"a"}, "a");
  plan.on_released("s", start + 10s);
  CAF_CHECK_EQUAL(plan.choose("s", {"b"}, start + 15'099ms), "");
  CAF_CHECK_EQUAL(plan.choose("s", {"b"}, start + 15'100ms), "b");
  CAF_CHECK_EQUAL(place("s", 10s), "a");
}

CAF_TEST(a server without a lease starts elsewhere once it has had the longest time to stop) {
  settings rules;
  rules.shutdown_grace = 10ms;
  plan.set_rules(rules);
  plan.place("s", {"a"}, "a");
  plan.on_released("s", start + 10s);
  CAF_CHECK_EQUAL(plan.choose("s", {"b"}, start + 12'099ms), "");
  CAF_CHECK_EQUAL(plan.choose("s", {"b"}, start + 12'100ms), "b");
}

CAF_TEST(no lease is given out while another coordinator may hold one on a candidate) {
  plan.on_loss("a");
  plan.set_foreign("a", true, start);
  CAF_CHECK_EQUAL(place("s", 1h), "");
  CAF_CHECK_EQUAL(plan.choose("fixed", {"b"}, start + 1h), "b");
  plan.set_foreign("a", false, start + 1h);
  CAF_CHECK_EQUAL(place("s", 1h + 5'099ms), "");
  CAF_CHECK_EQUAL(place("s", 1h + 5'100ms), "b");
}

CAF_TEST(a draining node or one without a lease is passed over unless it is the only one) {
  place("s", 10s);
  plan.set_availability("a", availability::draining);
  plan.on_evicted("s", start + 11s);
  CAF_CHECK_EQUAL(place("s", 13'099ms), "");
  CAF_CHECK_EQUAL(place("s", 13'100ms), "b");
  plan.on_lease_expired("b");
  CAF_CHECK_EQUAL(place("t", 14s), "");
  plan.on_loss("b");
  CAF_CHECK_EQUAL(place("t", 14s), "a");
}

CAF_TEST_FIXTURE_SCOPE_END()

CAF_TEST(nodes and candidates are read and a wrong one is named) {
  const temp_dir home;
  const auto load = [&](const std::string& text) {
    return load_config(
        load_options{.project_dir = home.path(), .files = {home.write("c.json", q(text))}});
  };
  const auto good = load(
                        "{'nodes':{'a':'[::1]:7'},'mcpServers':{'one':{'command':'x','node':'a'},"
                        "'two':{'command':'x','node':['a','b']},'none':{'command':'x','node':[]}}}")
                        .value();
  CAF_CHECK_EQUAL(good.settings.nodes.at("a"), "[::1]:7");
  CAF_CHECK_EQUAL(good.servers.at(0).node, words{"a"});
  CAF_CHECK_EQUAL(good.servers.at(1).node, (words{"a", "b"}));
  CHECK_CONTAINS(good.servers.at(2).problem, "node must be the name of a node");
  const string_map wrong{
      {"{'nodes':{'a':'host'}}", "nodes.a must be HOST:PORT"},
      {"{'nodes':{'a':'host:0'}}", "nodes.a must be HOST:PORT"},
      {"{'nodes':{'../a':'h:1'}}", "needs a name"},
      {"{'nodes':{'a':'h:1','b':'h:1'}}", "nodes.b has the address of another node"},
      {"{'cluster':{'leaseMs':0}}", "leaseMs must be above 0"}};
  for (const auto& [text, complaint] : wrong) CHECK_CONTAINS(load(text).error().message, complaint);
}
