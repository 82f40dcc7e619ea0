// Clients share an encoded list only if they would get the same bytes.

#include <set>

#include "protocol/gateway/list_cache.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/serving/results.hpp"
#include "tests/support/test.hpp"
#include "transports/io/unsent_budget.hpp"

using namespace troupe;
using namespace troupe::protocol;

namespace {

struct viewing_client {
  catalog_source source{"s", 1, false, std::make_shared<tool_offer>()};
  scope_view scope;
  allow_list allow;
  std::string only_server;
  bool sees_hidden = false, shows_apps = false, modern = false;
  std::set<std::string, std::less<>> withheld;
  server_lists lists;
  list_kind kind = list_kind::resources;

  list_key key() const {
    return {{std::make_shared<catalog>(merge({source})), std::make_shared<scope_view>(scope), allow,
             only_server, sees_hidden, shows_apps, false,
             std::make_shared<decltype(withheld)>(withheld)},
            lists,
            kind,
            modern};
  }
};

struct counted_cache {
  list_cache cache{100'000};
  std::size_t encodings = 0;

  json_text get(const viewing_client& client, std::size_t size = 0) {
    return cache.get(client.key(), [&] {
      return unchecked_json(json_string(std::to_string(++encodings) + std::string(size, 'x')));
    });
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(list_sharing, counted_cache)

CAF_TEST(equal views share their bytes and any difference parts them) {
  using patterns = std::vector<std::string>;
  std::vector<viewing_client> clients(1);
  const auto another = [&]() -> viewing_client& {
    return clients.emplace_back(viewing_client{clients[0]});
  };
  another().source.server = "t";
  another().source.deferred = true;
  another().source.offer = std::make_shared<tool_offer>();
  another().scope.grants[1] = 1;
  another().scope.selected = {"a"};
  another().scope.filters.push_back({patterns{"a"}, {}});
  another().scope.filters.push_back({{}, {"a"}});
  another().allow = patterns{};
  another().allow = patterns{"a", "b"};
  another().allow = patterns{"ab"};
  another().only_server = "s";
  another().sees_hidden = true;
  another().shows_apps = true;
  another().modern = true;
  another().withheld = {"s"};
  another().kind = list_kind::prompts;
  for (int count = 0; count < 2; ++count)
    another().lists["s"].back() = std::make_shared<std::vector<json_text>>();
  std::set<const void*> lists;
  for (int round = 0; round < 2; ++round)
    for (const auto& client : clients) lists.insert(get(client).text().data());
  CAF_CHECK_EQUAL(lists.size(), clients.size());
  CAF_CHECK_EQUAL(encodings, clients.size());
}

CAF_TEST(a new snapshot at the address of an old one is not taken for it) {
  const tool_offer storage;
  viewing_client client;
  for (int count = 0; count < 2; ++count) {
    client.source.offer = {&storage, [](const tool_offer*) {}};
    get(client);
  }
  CAF_CHECK_EQUAL(encodings, 2U);
}

CAF_TEST(the list that was used longest ago goes first and one past the limit is not kept) {
  const std::vector<viewing_client> clients(4);
  for (const int index : {0, 1, 0, 2, 0}) get(clients[index], 40'000);
  CAF_CHECK_EQUAL(encodings, 3U);
  get(clients[1], 40'000);
  CAF_CHECK_EQUAL(encodings, 4U);
  for (const int index : {3, 3, 1}) get(clients[index], 100'000);
  CAF_CHECK_EQUAL(encodings, 6U);
}

CAF_TEST(a response refers to a long list whatever its id) {
  const auto items = unchecked_json('[' + json_string(std::string(20'000, 'x')) + ']');
  const std::string id = R"("[]")";
  const auto response =
      with_items(legacy_response(id, "2025-11-25", unchecked_json(R"({"tools":[]})")), id, items);
  CAF_CHECK_EQUAL(response.before, R"({"jsonrpc":"2.0","id":"[]","result":{"tools":)");
  CAF_CHECK(response.shared.text().data() == items.text().data());
  CAF_CHECK_EQUAL(response.after, "}}");
}

CAF_TEST(shared text counts once against the budget until its last client has it) {
  const auto budget = std::make_shared<transports::unsent_budget>(100);
  const std::string text(60, 'x');
  int evictions = 0;
  transports::unsent_bytes_quota first{budget, -1, [&] { ++evictions; }};
  transports::unsent_bytes_quota second{budget, -1, [&] { ++evictions; }};
  CAF_CHECK(first.take(0, text) && second.take(0, text));
  first.release(text);
  CAF_CHECK(first.take(40));
  CAF_CHECK_EQUAL(evictions, 0);
  CAF_CHECK(first.take(60));
  CAF_CHECK_EQUAL(evictions, 1);
}

CAF_TEST_FIXTURE_SCOPE_END()
