// Whose tools the store keeps, and for how long.

#include "tests/actors/stage.hpp"
#include "tests/support/temp_dir.hpp"
#include "transports/store/database.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

struct cached_server : temp_dir, stage {
  fake_server& peer = add("peer");

  cached_server() { options.store = path() / "store.db"; }

  /// What another run offers while the server does not answer.
  strings offered_next_time() {
    stop();
    peer.held = {"initialize"};
    start();
    auto offered = tools(host->main_scope());
    stop();
    return offered;
  }

  void age_by(std::chrono::days passed) const {
    transports::database{path() / "store.db"}.run(
        "UPDATE server_memory SET saved_at = saved_at - ?",
        {std::int64_t{milliseconds{passed}.count()}});
  }
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(tool_cache_tests, cached_server)

CAF_TEST(cached tools are offered for thirty days) {
  start();
  stop();
  age_by(std::chrono::days{29});
  CAF_CHECK_EQUAL(offered_next_time().size(), 4U);
  age_by(std::chrono::days{2});
  CAF_CHECK_EQUAL(offered_next_time(), strings{});
}

CAF_TEST(the cache goes by the entry as written and not by the values of its variables) {
  entry("peer").syntax = value_syntax::troupe;
  entry("peer").env = {{"TOKEN", "${ROTATING}"}};
  setup.environment = string_map{{"ROTATING", "monday"}};
  start();
  setup.environment = string_map{{"ROTATING", "tuesday"}};
  CAF_CHECK_EQUAL(offered_next_time().size(), 4U);
}

CAF_TEST(an equal entry under another name or in another project has no cached tools) {
  start();
  entry("peer").name = "twin";
  CAF_CHECK_EQUAL(offered_next_time(), strings{});
  entry("twin").name = "peer";
  CAF_CHECK_EQUAL(offered_next_time().size(), 4U);
  setup.project_dir = path();
  CAF_CHECK_EQUAL(offered_next_time(), strings{});
}

CAF_TEST(a hidden tool is not revealed to the next run through the cache) {
  start();
  call("peer", "write");
  peer.add_tool("unlocked");
  peer.reply(peer.last("tools/call"), text_result(""));
  CAF_REQUIRE(contains(tools(host->main_scope()), "unlocked"));
  CAF_CHECK_EQUAL(offered_next_time(), (strings{"echo", "put", "read", "write"}));
}

CAF_TEST_FIXTURE_SCOPE_END()
