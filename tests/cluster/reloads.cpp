// A reload applies changed secrets on the nodes, as it does in one process.

#include <filesystem>

#include "tests/cluster/test_cluster.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

/// The node `a` has a project of its own, with files that the coordinator cannot see.
struct reloading_cluster : test_cluster {
  reloading_cluster() { dir.write("on-a/word", "old"); }

  /// Adds a server whose `WHERE` is what a command prints on its node.
  void add_printed(const std::string& name, words nodes) {
    auto& entry = add(name, std::move(nodes), {"--state"});
    entry.syntax = value_syntax::troupe;
    entry.env = {{"WHERE", "!cat word"}};
  }

  host& join() {
    auto node_setup = setup;
    node_setup.project_dir = dir.path() / "on-a";
    node.emplace(start_node(node_setup, {tls("a"), addresses.at("a")}).value());
    setup.settings.cluster.lease = milliseconds{1'000};
    host_options options;
    options.load = [this] { return result<config>{setup}; };
    options.logger = [seen = warnings](const log_record& record) {
      if (record.message.ends_with("keeping its old credentials")) seen->add();
    };
    open_coordinator(std::move(options));
    auto& guest = open_client();
    guest.wait_ready().get().value();
    return guest;
  }

  std::optional<host> node;
  std::shared_ptr<counter> warnings = std::make_shared<counter>();
};

}  // namespace

CAF_TEST_FIXTURE_SCOPE(reload_tests, reloading_cluster)

CAF_TEST(a reload replaces a server on a node only if its command prints something else) {
  add_printed("fixed", {"a"});
  add_printed("leased", {"a", "b"});
  auto& guest = join();
  CAF_REQUIRE_EQUAL(where_is(guest, "fixed") + where_is(guest, "leased"), "oldold");
  CAF_REQUIRE_EQUAL(text_of(begin_call(guest, "fixed", "use", "{'name':'scratch'}")), "scratch");
  const auto before = pid_of(guest, "fixed");
  guest.reload().get().value();
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), before);

  dir.write("on-a/word", "new");
  guest.reload().get().value();
  CAF_CHECK_EQUAL(where_is(guest, "fixed") + where_is(guest, "leased"), "newnew");
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "fixed", "insert")), "state_lost not_sent");
  CAF_CHECK(wait_gone(std::stoi(before)));
}

CAF_TEST(a reload applies the envFile of a node) {
  add("filed", {"a"}).env_file = "secrets";
  dir.write("on-a/secrets", "ACCOUNT=old\n");
  auto& guest = join();
  const auto before = pid_of(guest, "filed");
  guest.reload().get().value();
  CAF_CHECK_EQUAL(pid_of(guest, "filed"), before);
  dir.write("on-a/secrets", "ACCOUNT=new\n");
  guest.reload().get().value();
  CAF_CHECK_EQUAL(text_of(begin_call(guest, "filed", "env", "{'name':'ACCOUNT'}")), "new");
}

CAF_TEST(a reload warns and keeps the server if its command fails or its node is away) {
  add_printed("fixed", {"a"});
  auto& guest = join();
  const auto before = pid_of(guest, "fixed");
  std::filesystem::remove(dir.path() / "on-a/word");
  guest.reload().get().value();
  CAF_CHECK(warnings->reaches(1));
  CAF_CHECK_EQUAL(pid_of(guest, "fixed"), before);

  node.reset();
  CAF_REQUIRE(comes_to(guest, "fixed", server_status::reconnecting));
  guest.reload().get().value();
  CAF_CHECK(warnings->reaches(2));
}

CAF_TEST_FIXTURE_SCOPE_END()
