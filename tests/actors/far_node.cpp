#include "tests/actors/far_node.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <cstdlib>
#include <iostream>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "actors/caf/codec.hpp"
#include "actors/cluster/member.hpp"
#include "tests/actors/stage.hpp"
#include "tests/actors/watched_network.hpp"
#include "tests/support/fork.hpp"
#include "tests/support/process_watch.hpp"
#include "tests/support/temp_dir.hpp"
#include "transports/cluster/network.hpp"

namespace troupe::test {
namespace {

/// What the two processes tell each other: a word, two numbers and a text.
using notes = std::vector<caf::message>;

caf::message note(std::string word, std::int64_t first = 0, std::int64_t second = 0,
                  std::string text = {}) {
  return caf::make_message(std::move(word), first, second, std::move(text));
}

/// A note whose text is a serialised value.
template <class T>
caf::message note_with(std::string word, std::size_t connection, const T& value,
                       std::size_t cost = 0) {
  std::vector<char> bytes;
  caf::binary_serializer sink{nullptr, bytes};
  if (actors::save(sink, value)) throw std::runtime_error("a value cannot be written");
  return note(std::move(word), static_cast<std::int64_t>(connection),
              static_cast<std::int64_t>(cost), {bytes.begin(), bytes.end()});
}

struct plain_note {
  explicit plain_note(const caf::message& held) {
    word = held.get_as<std::string>(0);
    first = held.get_as<std::int64_t>(1);
    second = held.get_as<std::int64_t>(2);
    text = held.get_as<std::string>(3);
  }

  template <class T>
  T value() const {
    T read{};
    caf::binary_deserializer source{nullptr, text.data(), text.size()};
    if (actors::load(source, read)) throw std::runtime_error("a value cannot be read");
    return read;
  }

  std::string word, text;
  std::int64_t first = 0, second = 0;
};

void write_notes(int socket, caf::actor_system& system, notes& all) {
  std::vector<char> bytes;
  if (caf::binary_serializer{system, bytes}(all))
    throw std::runtime_error("a note cannot be written");
  all.clear();
  const auto size = bytes.size();
  send(socket, &size, sizeof size, MSG_NOSIGNAL);
  send(socket, bytes.data(), size, MSG_NOSIGNAL);
}

/// Empty once the other process has hung up.
notes read_notes(int socket, caf::actor_system& system) {
  std::size_t size = 0;
  if (recv(socket, &size, sizeof size, MSG_WAITALL) <= 0) return {};
  std::vector<char> bytes(size);
  recv(socket, bytes.data(), size, MSG_WAITALL);
  notes all;
  if (caf::binary_deserializer{system, bytes}(all))
    throw std::runtime_error("a note cannot be read");
  return all;
}

auto& clock_of(const stage& owner) {
  return dynamic_cast<caf::scheduler::test_coordinator&>(owner.system().scheduler()).clock();
}

std::shared_ptr<actors::cluster_host_extension> member_on(
    const std::shared_ptr<watched_network>& network, actors::member_role part, const config& own) {
  return std::make_shared<actors::cluster_member>(
      actors::member_setup{part, {}, {}, network, own, [network](std::function<void()> task) {
                             network->post(std::move(task));
                           }});
}

/// The child process.
class far_side {
 public:
  explicit far_side(int socket) : socket_(socket) {}

  void run(const stage& near, const std::string& tls_dir) {
    const auto opened =
        transports::open_network({tls_dir, "127.0.0.1:0", "test", patience}).value();
    const auto network = std::make_shared<watched_network>(opened.channels);
    node_.setup.environment = near.setup.environment;
    node_.setup.settings = near.setup.settings;
    node_.options.store = near.options.store;
    node_.cluster = member_on(network, actors::member_role::node, node_.setup);
    node_.other_work = [network] { return network->run_posted(); };
    node_.open_connection = [this](const protocol::launch& target,
                                   transports::connection_handlers with) {
      const auto number = ends_.size();
      ends_.push_back({std::move(with)});
      said_.push_back(note_with("open", number, target));
      return std::make_unique<way_back>(*this, static_cast<std::int64_t>(number));
    };
    node_.start();
    said_.push_back(note("address", 0, 0, opened.address));
    for (notes heard{note("")}; !heard.empty(); heard = read_notes(socket_, node_.system())) {
      const auto received = network->received();
      for (auto& each : heard) hear(each);
      node_.run();
      const auto& timers = clock_of(node_).schedule();
      const auto next = timers.empty() ? far_node::time_point::max() : timers.begin()->first;
      said_.push_back(note("log", 0, 0, std::exchange(node_.log, {})));
      said_.push_back(note("timer", next.time_since_epoch().count()));
      said_.push_back(note("traffic", network->sent(), received));
      write_notes(socket_, node_.system(), said_);
    }
    node_.stop();
  }

 private:
  struct connection_end {
    transports::connection_handlers handlers;
    std::string diagnostics;
  };

  class way_back final : public transports::connection {
   public:
    way_back(far_side& owner, std::int64_t number) : owner_(owner), number_(number) {}
    ~way_back() override { owner_.said_.push_back(note("close", number_)); }

    void send(std::string message, protocol::request_id id) override {
      owner_.said_.push_back(note("send", number_, id, std::move(message)));
    }
    void withdraw(protocol::request_id /*id*/) override {}
    void acknowledge(std::size_t cost) override {
      owner_.said_.push_back(note("acknowledge", number_, static_cast<std::int64_t>(cost)));
    }
    std::string diagnostics() const override { return owner_.ends_.at(number_).diagnostics; }

   private:
    far_side& owner_;
    std::int64_t number_;
  };

  void hear(const caf::message& heard) {
    const plain_note plain{heard};
    if (plain.word == "frames") {
      ends_.at(plain.first)
          .handlers.on_frames(plain.value<std::vector<protocol::frame>>(), plain.second);
    } else if (plain.word == "end") {
      ends_.at(plain.first).handlers.on_end(plain.value<transports::connection_end>());
    } else if (plain.word == "stderr") {
      ends_.at(plain.first).diagnostics = plain.text;
    } else if (plain.word == "break") {
      node_.break_server_actor(plain.text, plain.first != 0);
    } else if (plain.word == "time") {
      clock_of(node_).current_time = far_node::time_point{std::chrono::nanoseconds{plain.first}};
      clock_of(node_).trigger_expired_timeouts();
    }
  }

  int socket_;
  notes said_;
  std::vector<connection_end> ends_;
  stage node_;
};

}  // namespace

struct far_node::impl {
  stage& near;
  opener open;
  temp_dir dir;
  transports::unique_fd socket;
  pid_t child = 0;
  std::shared_ptr<watched_network> network;
  notes to_say;
  std::map<std::int64_t, std::unique_ptr<transports::connection>> connections;
  time_point next_timer;
  std::int64_t far_sent = 0, far_received = 0;

  /// Returns whether the node has done anything with its connections.
  bool listen() {
    const auto heard = read_notes(socket.get(), near.system());
    if (heard.empty()) throw std::runtime_error("the node's process has ended");
    for (const auto& each : heard) hear(each);
    constexpr std::size_t always_said = 3;
    return heard.size() > always_said;
  }

  void hear(const caf::message& heard) {
    const plain_note plain{heard};
    if (plain.word == "open") {
      const auto number = plain.first;
      connections[number] =
          open(plain.value<protocol::launch>(),
               {[this, number](const std::vector<protocol::frame>& frames, std::size_t cost) {
                  to_say.push_back(note_with("frames", number, frames, cost));
                },
                [this, number](const transports::connection_end& end) {
                  to_say.push_back(note_with("end", number, end));
                }});
    }
    if (plain.word == "send") connections.at(plain.first)->send(plain.text, plain.second);
    if (plain.word == "acknowledge") connections.at(plain.first)->acknowledge(plain.second);
    if (plain.word == "close") connections.erase(plain.first);
    if (plain.word == "address") near.setup.settings.nodes["far"] = plain.text;
    if (plain.word == "log") near.log += plain.text;
    if (plain.word == "timer") next_timer = time_point{std::chrono::nanoseconds{plain.first}};
    if (plain.word == "traffic")
      std::tie(far_sent, far_received) = std::pair{plain.first, plain.second};
  }
};

bool far_node::is_wanted() {
  return std::getenv("TROUPE_TEST_FAR_NODE") != nullptr;
}

far_node::far_node(stage& near, opener open) : impl_(new impl{near, std::move(open)}) {
  const auto& dir = impl_->dir.path();
  init_cluster(dir, {"near", "far"}).value();
  // No server here needs a lease, and renewing one would fill every virtual hour.
  near.setup.settings.cluster.lease = std::chrono::days{365};
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  impl_->socket = transports::unique_fd{ends[0]};
  const transports::unique_fd other_end{ends[1]};
  if ((impl_->child = fork_alone()) == 0) {
    impl_->socket = {};
    unsetenv("TROUPE_TEST_FAR_NODE");
    [&]() noexcept { far_side{ends[1]}.run(near, dir / "far"); }();
    _exit(0);
  }
  impl_->network = std::make_shared<watched_network>(
      transports::open_network({dir / "near", {}, "test", patience}).value().channels);
  impl_->listen();
}

far_node::~far_node() {
  // Closing takes several tasks, and one left in the queue would keep the network alive.
  while (impl_->network->run_posted()) {
  }
  impl_->socket = {};
  int status = 0;
  waitpid(impl_->child, &status, 0);
  if (status == 0) return;
  // Not a check of CAF's, so that a program with its own `main` can have a stage.
  std::cerr << "the far node ended with wait status " << status << '\n';
  std::abort();
}

std::shared_ptr<actors::cluster_host_extension> far_node::coordinator() const {
  return member_on(impl_->network, actors::member_role::coordinator, impl_->near.setup);
}

bool far_node::step() {
  auto& network = *impl_->network;
  const bool was_dialling = network.is_dialling();
  const auto received = network.received();
  if (network.run_posted()) return true;
  notes all{note("time", clock_of(impl_->near).now().time_since_epoch().count())};
  for (const auto& [number, connection] : impl_->connections)
    all.push_back(note("stderr", number, 0, connection->diagnostics()));
  for (auto& each : std::exchange(impl_->to_say, {})) all.push_back(std::move(each));
  write_notes(impl_->socket.get(), impl_->near.system(), all);
  if (impl_->listen() || was_dialling) return true;
  return !network.is_cut() &&
         (impl_->far_sent != received || impl_->far_received != network.sent());
}

auto far_node::next_timer() const -> time_point {
  return impl_->next_timer;
}

void far_node::break_server_actor(const std::string& command, bool scheduler) {
  impl_->to_say.push_back(note("break", scheduler ? 1 : 0, 0, command));
}

}  // namespace troupe::test
