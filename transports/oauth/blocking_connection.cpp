#include "transports/oauth/blocking_connection.hpp"

#include <array>
#include <atomic>

#include "protocol/oauth/form.hpp"
#include "protocol/text/text.hpp"

namespace troupe::oauth {
namespace {

using stream_state = transports::byte_stream::state;

/// A look-up cannot be interrupted, so its thread outlives a request that was given up. This bounds
/// the number of such threads.
result<transports::address_list> bounded_look_up(const std::string& host) {
  constexpr int most_at_once = 64;
  static std::atomic<int> running{0};
  auto found = ++running <= most_at_once
                   ? transports::system_addresses(host)
                   : error{errc::unreachable, "too many name look-ups are still unanswered"};
  --running;
  return found;
}

}  // namespace

blocking_connection::blocking_connection(const protocol::url& target,
                                         const std::optional<protocol::url>& proxy,
                                         const request_options& options, ssrf_policy& ssrf)
    : target_(target), proxy_(proxy), options_(options), ssrf_(ssrf) {
  on_cancel_.emplace(options.cancelled, [this] { io_.post([this] { cancel(); }); });
}

blocking_connection::~blocking_connection() {
  on_cancel_.reset();
  io_.post([this] {
    timeout_.cancel();
    dialing_.reset();
    stream_.reset();
  });
  io_.stop();
}

result<void> blocking_connection::open() {
  return run([this] {
    set_timeout(options_.connect_timeout);
    const std::shared_ptr<transports::http_context> context{new transports::http_context{
        io_, [](const auto& task) { task(); }, {io_, bounded_look_up}}};
    const auto dialer = std::make_shared<transports::dialer>(
        context, transports::dialer::rules{options_.network, {}, options_.header_bytes, this});
    dialing_ = dialer->dial(target_, proxy_, [this](auto made) {
      if (!made) return abort(made.error());
      stream_ = std::move(*made);
      stream_->on_ready([this] {
        if (outcome_) step_();
      });
      finish({});
    });
  });
}

result<void> blocking_connection::write(std::string_view bytes) {
  return run([&] {
    while (!bytes.empty()) {
      const auto written = stream_->write(bytes);
      if (written.outcome == stream_state::blocked) return;
      if (written.outcome != stream_state::done)
        return abort(unreachable("it hung up without an HTTP answer"));
      bytes.remove_prefix(written.bytes);
    }
    finish({});
  });
}

result<bool> blocking_connection::read(std::string& into) {
  const auto before = into.size();
  const auto outcome = run([&] {
    std::array<char, 16384> buffer{};
    const auto got = stream_->read(buffer);
    if (got.outcome == stream_state::blocked) return;
    if (got.outcome == stream_state::failed) return abort(unreachable(stream_->fault()));
    into.append(buffer.data(), got.bytes);
    finish({});
  });
  if (!outcome) return outcome.error();
  return into.size() > before;
}

error blocking_connection::unreachable(const std::string& cause) const {
  return {errc::unreachable, "could not reach " + excerpt(target_.shown()) +
                                 (proxy_ ? " through the proxy " + proxy_->authority() : "") +
                                 ": " + cause};
}

result<void> blocking_connection::run(std::function<void()> step) {
  std::promise<result<void>> outcome;
  auto finished = outcome.get_future();
  io_.post([&] {
    outcome_ = std::move(outcome);
    step_ = std::move(step);
    failure_ ? finish(*failure_) : step_();
  });
  return finished.get();
}

void blocking_connection::finish(result<void> outcome) {
  if (auto waiting = std::exchange(outcome_, std::nullopt)) waiting->set_value(std::move(outcome));
}

void blocking_connection::abort(error cause) {
  if (!failure_) failure_ = std::move(cause);
  finish(*failure_);
}

void blocking_connection::set_timeout(std::chrono::milliseconds limit) {
  timeout_.set_in(
      limit, [this, limit] { abort(unreachable("no answer in " + protocol::describe(limit))); });
}

void blocking_connection::cancel() {
  const auto give_up = [this] { abort({errc::cancelled, "cancelled"}); };
  if (!stream_ || options_.grace.count() == 0) return give_up();
  timeout_.set(std::min(timeout_.due(), std::chrono::steady_clock::now() + options_.grace),
               give_up);
}

result<void> blocking_connection::check_address(const protocol::ip_address& address) {
  return ssrf_.check_address(target_, address);
}

void blocking_connection::on_connected(const protocol::ip_address& peer) {
  if (!proxy_) ssrf_.note_contact(target_, peer);
  set_timeout(options_.response_timeout);
}

}  // namespace troupe::oauth
