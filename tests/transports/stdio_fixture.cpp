#include "tests/transports/stdio_fixture.hpp"

#include <future>
#include <stdexcept>
#include <utility>

#include "tests/support/process_watch.hpp"
#include "transports/process/find_keeper.hpp"

namespace troupe::test {

void run_on(transports::reactor& io, const std::function<void()>& task) {
  const auto done = std::make_shared<std::promise<void>>();
  io.post([&task, done] {
    task();
    done->set_value();
  });
  done->get_future().wait();
}

peer::peer(transports::connector& connector, const protocol::launch& target,
           const settings& rules) {
  const auto on_frames = [seen = seen_](std::vector<protocol::frame> frames, std::size_t cost) {
    const std::lock_guard lock{seen->mutex};
    if (seen->end) std::terminate();
    for (auto& frame : frames) seen->frames.push_back(std::move(frame));
    seen->cost += cost;
    ++seen->batches;
    seen->changed.notify_all();
  };
  const auto on_end = [seen = seen_](transports::connection_end end) {
    const std::lock_guard lock{seen->mutex};
    if (seen->end) std::terminate();
    seen->end = std::move(end);
    seen->changed.notify_all();
  };
  link_ = connector.open(target, rules, {on_frames, on_end});
}

std::unique_lock<std::mutex> peer::wait_until(const std::function<bool()>& condition) {
  std::unique_lock lock{seen_->mutex};
  seen_->changed.wait_for(lock, patience, [&] { return condition() || seen_->end; });
  if (condition()) return lock;
  throw std::runtime_error("waited in vain for a server that " +
                           (seen_->end ? seen_->end->cause : "is silent") + ": " +
                           link_->diagnostics());
}

protocol::frame peer::next() {
  const auto lock = wait_until([this] {
    if (seen_->cost > 0) link_->acknowledge(std::exchange(seen_->cost, 0));
    return seen_->taken < seen_->frames.size();
  });
  return std::move(seen_->frames[seen_->taken++]);
}

std::string peer::next_line() {
  const auto frame = next();
  return frame.detail + std::string{frame.text.text()};
}

std::size_t peer::outstanding_over(std::size_t bytes) {
  const auto lock = wait_until([&] { return seen_->cost > bytes; });
  return seen_->cost;
}

transports::connection_end peer::end() {
  const auto lock = wait_until([this] { return seen_->end.has_value(); });
  return *seen_->end;
}

bool peer::has_ended() const {
  const std::lock_guard lock{seen_->mutex};
  return seen_->end.has_value();
}

std::size_t peer::batches() const {
  const std::lock_guard lock{seen_->mutex};
  return seen_->batches;
}

std::size_t peer::frames_waiting() const {
  const std::lock_guard lock{seen_->mutex};
  return seen_->frames.size() - seen_->taken;
}

stdio_fixture::stdio_fixture()
    : environment{{"PATH", folder.path().string() + ":/usr/bin:/bin"}},
      connector(transports::make_stdio_connector(
          io, transports::find_keeper(), std::make_shared<transports::memory_budget>(1 << 30))) {
  rules.shutdown_grace = milliseconds{50};
}

stdio_fixture::~stdio_fixture() {
  drain();
}

peer stdio_fixture::open(const std::string& command, std::vector<std::string> args) {
  return {*connector,
          {.command = command,
           .args = std::move(args),
           .cwd = folder.path(),
           .environment = environment},
          rules};
}

peer stdio_fixture::shell(const std::string& script) {
  return open("sh", {"-c", script});
}

peer stdio_fixture::faulty_server(std::vector<std::string> flags) {
  auto server = open(TROUPE_BIN_DIR "/faulty-server", std::move(flags));
  server->send(R"({"jsonrpc":"2.0","id":1,"method":"initialize","params":{}})", 1);
  while (server.next().what != protocol::frame::kind::message) continue;
  return server;
}

void stdio_fixture::write_program(const std::string& name, const std::string& content) const {
  std::filesystem::permissions(folder.write(name, content), std::filesystem::perms::owner_all);
}

void stdio_fixture::drain() const {
  const auto drained = std::make_shared<std::promise<void>>();
  connector->when_drained([drained] { drained->set_value(); });
  if (drained->get_future().wait_for(patience) != std::future_status::ready) {
    throw std::runtime_error("a connection is still there");
  }
}

std::string call(protocol::request_id id, const std::string& tool, const std::string& arguments) {
  return R"({"jsonrpc":"2.0","id":)" + std::to_string(id) +
         R"(,"method":"tools/call","params":{"name":")" + tool + R"(","arguments":)" + arguments +
         "}}";
}

bool is_gone(pid_t pid) {
  return wait_gone(pid, milliseconds{0});
}

}  // namespace troupe::test
