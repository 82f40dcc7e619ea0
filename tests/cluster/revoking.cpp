#include <csignal>
#include <filesystem>

#include "tests/cluster/test_cluster.hpp"
#include "transports/cluster/certificates.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

namespace fs = std::filesystem;

struct revoking_site : test_cluster {
  revoking_site() { init_cluster(tls(""), {"admin"}).value(); }

  outcome as_admin(words arguments) const {
    arguments.insert(arguments.begin(), {"--join", addresses.at("hub")});
    return run(troupe("admin", arguments));
  }

  outcome revoke(const std::string& name) const {
    return as_admin({"cluster", "revoke", "tls", name});
  }

  /// What `guest` is told when it dials a member.
  std::string guest_at(const std::string& member) const {
    return run(troupe("guest", {"--join", addresses.at(member), "cluster", "status"})).err;
  }
};

constexpr auto refusal = "it refused this member's certificate";

}  // namespace

CAF_TEST_FIXTURE_SCOPE(revoking_tests, revoking_site)

CAF_TEST(a revoked client loses its connections and stays out after restarts) {
  run_node("a");
  add("far", {"a"}).stateless = true;
  open_coordinator();
  auto& guest = open_client();
  CAF_REQUIRE(comes_to(guest, "far", server_status::connected, "a"));
  const auto caught = hanging_write(*this, guest, "far", "caught");
  const auto server = as_admin({"call", "far", "pid"}).out;

  CHECK_CONTAINS(revoke("guest").out, "Revoked guest. Stored by: the coordinator, a.");
  CAF_CHECK_EQUAL(text_of(caught), "connection_lost may_have_run");
  CAF_CHECK_EQUAL(as_admin({"call", "far", "pid"}).out, server);
  close("guest");
  for (const auto* member : {"hub", "a"}) CHECK_CONTAINS(guest_at(member), refusal);

  // Each starts alone: the node with its state folder, and the coordinator with its certificates'.
  close("hub");
  running("a").signal(SIGTERM);
  running("a").wait();
  CAF_CHECK(fs::remove(tls("a/revoked")));
  run_node("a");
  CHECK_CONTAINS(guest_at("a"), refusal);
  running("a").signal(SIGTERM);
  running("a").wait();
  fs::remove_all(dir.path() / "home-hub");
  open_coordinator();
  CHECK_CONTAINS(guest_at("hub"), refusal);
}

CAF_TEST(a revoked node loses its servers and one that was down learns of it) {
  run_node("a");
  add("mobile", {"a", "b"});
  auto& hub = open_coordinator();
  CAF_REQUIRE(comes_to(hub, "mobile", server_status::connected, "a"));
  CAF_CHECK_EQUAL(revoke("a").status, 0);
  CAF_CHECK_EQUAL(revoke("guest").status, 0);
  run_node("b");
  CAF_REQUIRE(comes_to(hub, "mobile", server_status::connected, "b"));
  CHECK_CONTAINS(as_admin({"cluster", "status"}).out, "revoked");
  running("b").wait_for_error("the member \"guest\" was revoked");
  CHECK_CONTAINS(guest_at("b"), refusal);
}

CAF_TEST(only the authority of the cluster revokes and only a member that exists) {
  open_coordinator();
  init_cluster(dir.path() / "other", {"guest"}).value();
  CHECK_CONTAINS(as_admin({"cluster", "revoke", "other", "guest"}).err,
                 "not signed by this cluster's authority");
  CHECK_CONTAINS(as_admin({"cluster", "revoke", "tls/admin", "guest"}).err, "ca-key.pem");
  CHECK_CONTAINS(revoke("geust").err, "there is no member \"geust\"");
  CHECK_CONTAINS(revoke("admin").err, "cannot revoke itself");
  CAF_CHECK_EQUAL(guest_at("hub"), "");
}

CAF_TEST(a revoked name is not given out again and a new member starts with the list) {
  const auto records = transports::issue_revocation(tls(""), "guest").value();
  fs::remove_all(tls("guest"));
  CHECK_CONTAINS(init_cluster(tls(""), {"guest"}).error().message, "was revoked");
  init_cluster(tls(""), {"successor"}).value();
  CAF_CHECK_EQUAL(dir.read("tls/successor/revoked"), records);
  dir.write("tls/a/revoked", "hub" + records.substr(records.find(' ')));
  CHECK_CONTAINS(run(troupe("a", {"node", "--listen", addresses.at("a")})).err,
                 "a/revoked: a revocation was not signed");
}

CAF_TEST_FIXTURE_SCOPE_END()
