#include <cerrno>
#include <future>
#include <system_error>

#include "protocol/wire/line_framer.hpp"
#include "services/server/handler_threads.hpp"
#include "services/server/instance/local_server_instance.hpp"
#include "services/server/stdio_takeover.hpp"
#include "transports/threads/runtime_thread.hpp"

namespace troupe {
namespace {

/// How long cancelled handlers get to return, and a burst of requests to thin out.
constexpr milliseconds grace{1'000};

/// As long as a wait can be without overflowing the clock.
constexpr milliseconds no_limit = std::chrono::years{100};

/// The state of `serve_stdio`. Its threads share it, because one that is stuck outlives the call.
struct stdio_server_state {
  std::shared_ptr<serving::stdio_takeover> streams;
  std::weak_ptr<serving::local_server_instance> instance;
  transports::thread_pool handlers{serving::max_handler_threads, serving::max_waiting_handlers};
  /// Its thread may block, and has SIGPIPE blocked.
  transports::thread_pool writer{1};
  std::atomic<int> write_error{0};
  /// Written once, before the instance's last flush ends.
  std::string failure;

  void write(const std::vector<protocol::outgoing_message>& messages, std::size_t cost) {
    std::string lines;
    lines.reserve(cost + messages.size());
    for (const auto& message : messages)
      if (!message.text.empty()) message.text.append_to(lines) += '\n';
    if (write_error == 0) write_error = streams->write(lines);
    if (write_error != 0) streams->interrupt();
    if (const auto alive = instance.lock()) {
      alive->acknowledge(cost);
      alive->flush();
    }
  }
};

serving::instance_callbacks callbacks_for(const std::shared_ptr<stdio_server_state>& state) {
  return {[state](std::vector<protocol::outgoing_message> messages, std::size_t cost) {
            state->writer.post(
                [state, messages = std::move(messages), cost] { state->write(messages, cost); });
          },
          [state](std::string cause) {
            state->failure = std::move(cause);
            state->streams->interrupt();
          }};
}

result<void> read_input(serving::stdio_takeover& streams, serving::local_server_instance& server,
                        const limits& bounds) {
  protocol::line_framer framer{bounds.message_bytes, bounds.nesting_depth};
  std::vector<char> buffer(std::size_t{64} << 10);
  for (;;) {
    const auto size = streams.read(buffer);
    if (!size) return size.error();
    std::vector<protocol::frame> frames;
    framer.feed({buffer.data(), *size}, frames);
    if (*size == 0) framer.finish(frames);
    server.receive(frames);
    server.flush();
    if (*size == 0) return {};
    // A file of requests is slowed down here instead of being refused. The wait is short, because
    // the calls may be waiting for something that is further on in the input.
    server.wait_for_calls(bounds.pending_calls / 2, grace);
  }
}

/// Stops `pool`, and asks `keep_waiting` after each `interval`. If that gives up, the pool is left
/// to end by itself, and the result is false.
template <class Predicate>
bool stop_pool(const std::shared_ptr<transports::thread_pool>& pool, milliseconds interval,
               Predicate keep_waiting) {
  const auto stop = std::make_shared<std::packaged_task<void()>>([pool] { pool->stop(); });
  const auto stopped = stop->get_future();
  auto stopper = transports::start_runtime_thread("troupe-stop", [stop] { (*stop)(); });
  while (stopped.wait_for(interval) != std::future_status::ready) {
    if (keep_waiting()) continue;
    stopper.detach();
    return false;
  }
  stopper.join();
  return true;
}

}  // namespace

result<void> serve_stdio(const local_server& server, const serve_options& options) {
  auto streams = serving::stdio_takeover::take();
  if (!streams) return streams.error();
  const auto state = std::make_shared<stdio_server_state>();
  state->streams = std::move(*streams);
  const auto instance = std::make_shared<serving::local_server_instance>(
      server, state->handlers, options.limits, callbacks_for(state));
  state->instance = instance;
  instance->start();

  auto outcome = read_input(*state->streams, *instance, options.limits);
  instance->end_input();
  instance->flush();
  const auto drain_limit =
      options.drain_timeout.count() > 0 ? std::min(options.drain_timeout, no_limit) : no_limit;
  if (state->write_error == 0) instance->wait_for_calls(0, drain_limit);
  instance->close();
  instance->flush();
  instance->wait_for_flush();

  stop_pool({state, &state->handlers}, grace, [] { return false; });
  const bool written = stop_pool({state, &state->writer}, std::max(drain_limit, grace),
                                 [&state, seen = state->streams->bytes_written()]() mutable {
                                   const auto now = state->streams->bytes_written();
                                   return std::exchange(seen, now) != now;
                                 });
  state->streams->give_back();

  if (!state->failure.empty()) return error{errc::server_error, "the server " + state->failure};
  if (!written) return error{errc::timeout, "the client did not read the last messages"};
  if (const int code = state->write_error; code != 0 && code != EPIPE && code != ECONNRESET)
    return error{errc::connection_lost,
                 "cannot write to stdout: " + std::generic_category().message(code)};
  return outcome;
}

}  // namespace troupe
