// Who gets into a cluster.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

#include "tests/cluster/test_cluster.hpp"
#include "tests/support/network.hpp"
#include "transports/cluster/network.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

namespace fs = std::filesystem;

struct guarded_site : test_cluster {
  /// A member's folder, with a certificate from the cluster's authority whose time is over.
  std::string expired() const {
    fs::copy(tls("guest"), tls("expired"));
    run({.argv = {"openssl", "req", "-new", "-subj", "/CN=old", "-key", "key.pem", "-out",
                  "request"},
         .cwd = tls("expired")});
    sign_expired(tls(""), "ca-key.pem", "expired/request", "expired/cert.pem");
    return tls("expired");
  }

  /// The same for a member of another cluster.
  std::string foreign() const {
    init_cluster(tls("other"), {"guest"}).value();
    return tls("other/guest");
  }

  /// Whether OpenSSL's own client, which checks nothing, is sent anything with that folder's key.
  static bool is_spoken_to(const std::string& address, const std::string& folder) {
    command client{{"sh", "-c", R"(openssl s_client -quiet -connect "$@" 2>/dev/null | head -c 1)",
                    "-", address}};
    if (!folder.empty())
      client.argv.insert(client.argv.end(),
                         {"-cert", folder + "/cert.pem", "-key", folder + "/key.pem"});
    // A member hangs up on what is not its protocol.
    client.input = std::string(64, 'x');
    return !run(client).out.empty();
  }
};

/// The TCP ports on which a process listens.
std::set<std::string> ports_of(pid_t member) {
  std::set<std::string> sockets, ports;
  const auto folder = fs::path{"/proc"} / std::to_string(member);
  std::error_code ignored;
  for (const auto& open : fs::directory_iterator{folder / "fd"})
    sockets.insert(fs::read_symlink(open, ignored));
  for (const auto* table : {"tcp", "tcp6"}) {
    std::ifstream rows{folder / "net" / table};
    for (std::string row; std::getline(rows, row);) {
      std::istringstream in{row};
      const words cells{std::istream_iterator<std::string>{in}, {}};
      if (cells.at(3) == "0A" && sockets.contains("socket:[" + cells.at(9) + ']'))
        ports.insert("127.0.0.1:" + std::to_string(std::stoi(
                                        cells[1].substr(cells[1].find(':') + 1), nullptr, 16)));
    }
  }
  return ports;
}

}  // namespace

CAF_TEST_FIXTURE_SCOPE(admission_tests, guarded_site)

CAF_TEST(no member starts without valid certificates) {
  const auto mixed = tls("mixed");
  fs::copy(foreign(), mixed);
  fs::copy(tls("ca.pem"), mixed, fs::copy_options::overwrite_existing);
  fs::copy(tls("b/key.pem"), tls("a"), fs::copy_options::overwrite_existing);
  dir.write("tls/b/cert.pem", "rubbish");
  const string_map cases{{"", "needs its certificates"},
                         {"missing", "ca.pem: No such file"},
                         {fs::path{expired()}.filename(), "cert.pem: has expired"},
                         {"mixed", "cert.pem: was not issued by this cluster's authority"},
                         {"a", "key.pem: is not the key of the certificate"},
                         {"b", "cert.pem: is not a certificate"}};
  for (const auto& [member, complaint] : cases) {
    for (const auto& part : {words{"node", "--listen", "127.0.0.1:0"},
                             words{"serve", "--cluster-listen", "127.0.0.1:0"},
                             words{"--join", addresses.at("hub"), "list"}}) {
      const auto refused = run(troupe(member, part));
      CAF_CHECK_EQUAL(refused.status, 2);
      CHECK_CONTAINS(refused.err, complaint);
    }
  }
}

CAF_TEST(every port of a member refuses a missing or foreign or expired certificate) {
  run_node("a");
  run_node("b");
  add("fixed", {"a"});
  run_coordinator();
  process replica{troupe("guest", {"--join", addresses.at("hub"), "serve", "--stdio"})};
  replica.wait_for_error("fixed: connected");
  auto& guest = open_client();
  writer writes{*this, guest, "fixed"};
  const words strangers{"", foreign(), expired()};
  // Its files are no longer needed.
  fs::remove_all(tls("a"));

  CAF_CHECK(ports_of(replica.pid()).empty());
  for (const auto* member : {"hub", "a", "b"}) {
    const auto& address = addresses.at(member);
    CAF_CHECK_EQUAL(ports_of(running(member).pid()), std::set{address});
    for (const auto& folder : strangers) CAF_CHECK(!is_spoken_to(address, folder));
    CAF_CHECK(is_spoken_to(address, tls("guest")));
  }
  const auto astray = run(troupe("other/guest", {"--join", addresses.at("hub"), "list"}));
  CAF_CHECK_EQUAL(astray.status, 4);
  CHECK_CONTAINS(astray.err, "its certificate was not issued by this cluster's authority");
  // One that trusts this cluster is still not trusted by it.
  dir.write("tls/other/guest/ca.pem", dir.read("tls/other/ca.pem") + dir.read("tls/ca.pem"));
  CHECK_CONTAINS(run(troupe("other/guest", {"--join", addresses.at("hub"), "list"})).err,
                 "it refused this member's certificate");
  // No stranger has cost a member its line.
  CAF_CHECK(writes.makes_progress());
  writes.check();
  CAF_CHECK_EQUAL(writes.failures(), 0);
}

CAF_TEST(a peer that never finishes its handshake is dropped) {
  config quick;
  quick.settings.cluster.peer_timeout = milliseconds{200};
  const auto node = start_node(quick, {tls("a"), "127.0.0.1:0"}).value();
  auto address = cluster{node}.address();
  address[address.find(':')] = '/';
  CAF_CHECK_EQUAL(run({{"bash", "-c", "cat </dev/tcp/" + address}}).out, "");
}

CAF_TEST(members of different versions refuse each other by name) {
  const auto older =
      transports::open_network({tls("hub"), addresses.at("hub"), "0.0.1", milliseconds{4'000}})
          .value();
  older.channels->accept_with([](const auto&) { std::abort(); });
  const auto refused = run_joined({"list"});
  CAF_CHECK_EQUAL(refused.status, 4);
  CHECK_CONTAINS(refused.err, "it runs Troupe 0.0.1 and this is " + std::string{version()});
}

CAF_TEST(the manual says what a certificate entitles to) {
  std::ostringstream manual;
  manual << std::ifstream{TROUPE_SOURCE_DIR "/docs/cluster.md"}.rdbuf();
  CHECK_CONTAINS(manual.str(), "fully trusted");
}

CAF_TEST_FIXTURE_SCOPE_END()
