#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include <troupe/cluster.hpp>

#include "tests/support/counter.hpp"
#include "tests/support/messages.hpp"
#include "tests/support/network.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

using words = std::vector<std::string>;

/// The certificates, addresses and files of a cluster with the nodes `a` and `b`, whose members
/// run as `troupe` processes or as hosts of this one. Each has its name in the variable `WHERE`.
class test_cluster {
 public:
  test_cluster();
  ~test_cluster();

  temp_dir dir;
  /// The coordinator's. Servers get 100 ms to stop, twice.
  config setup;
  /// By member; `hub` is the coordinator.
  string_map addresses;

  std::string tls(const std::string& member) const { return dir.path() / "tls" / member; }

  /// A `faulty-server` that notes in `overlaps` if it starts while its like is alive elsewhere.
  server_config& add(const std::string& name, words nodes, const words& flags = {});

  /// Each waits until the member listens. `before` goes in front of the command line.
  process& run_node(const std::string& name, const words& before = {});
  process& run_coordinator();
  process& running(const std::string& member) { return *processes_.at(member); }
  /// For a process with the certificates of `member`, unless that is empty.
  command troupe(const std::string& member, const words& arguments) const;
  outcome run_joined(words arguments) const;

  host& open_node(const std::string& name, words allowed = {"*"});
  host& open_coordinator(host_options options = {});
  /// Every client has the certificates of `guest`.
  host& open_client(host_options options = {}, const std::string& name = "guest");
  void close(const std::string& member) { hosts_.erase(member); }

 private:
  config config_of(const std::string& member) const;
  host& keep(const std::string& member, result<host> opened);

  std::map<std::string, reserved_port> ports_;
  std::map<std::string, std::unique_ptr<process>> processes_;
  std::map<std::string, host> hosts_;
};

/// `arguments` is JSON with single quotes.
pending<tool_result> begin_call(const host& caller, const std::string& server,
                                const std::string& tool, const std::string& arguments = "{}");

/// The result's text, or the error's code and delivery.
std::string text_of(const pending<tool_result>& call);

/// Where the server says that it runs, and as which process.
std::string where_is(const host& caller, const std::string& server);
std::string pid_of(const host& caller, const std::string& server);

/// Waits until the server has that status and, unless that is empty, is on that node.
bool comes_to(host& watcher, const std::string& server, server_status status,
              const std::string& node = {});

/// Starts a write of `text` that is never answered, and waits until it has happened.
pending<tool_result> hanging_write(const test_cluster& cluster, const host& caller,
                                   const std::string& server, const std::string& text);

/// Keeps making numbered writes through one server.
class writer {
 public:
  writer(const test_cluster& cluster, const host& caller, std::string server);
  ~writer() { stop(); }

  /// Waits until one more has succeeded.
  bool makes_progress() { return successes_.reaches(successes_.count() + 1); }

  /// Stops, and checks that each call had one answer, that the answers agree with what was
  /// written, and that no server ran twice at once.
  void check();
  /// After `check`.
  int failures() const {
    return static_cast<int>(
        std::ranges::count_if(calls_, [](const auto& call) { return !call.get(); }));
  }

 private:
  void stop();

  const test_cluster& cluster_;
  std::vector<pending<tool_result>> calls_;
  std::shared_ptr<counter> answers_ = std::make_shared<counter>();
  counter successes_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace troupe::test
