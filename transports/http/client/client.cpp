#include "transports/http/client/client.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/text/ascii.hpp"
#include "transports/http/client/request_head.hpp"
#include "transports/io/read_throttle.hpp"

namespace troupe::transports {

/// Takes one request through connecting, writing, redirects and reading.
class http_client::exchange final : public http_exchange,
                                    public std::enable_shared_from_this<exchange> {
 public:
  exchange(std::shared_ptr<http_client> client, http_request request, http_handlers handlers)
      : client_(std::move(client)), request_(std::move(request)), handlers_(std::move(handlers)) {}

  bool is_request_sent() const override { return !head_.empty() && unwritten().empty(); }

  bool is_over() const override { return !head_.empty() && !stream_; }

  void ignore_rest(std::function<void()> on_end) override {
    ignoring_ = true;
    on_ignored_end_ = std::move(on_end);
  }

  /// Called when the owner drops its handle, which may happen inside a handler.
  void abandon() {
    ignore_rest({});
    abandoned_ = true;
    dialing_.reset();
    reset_wait_.reset();
    stream_.reset();
  }

  void later(void (exchange::*step)()) {
    client_->io_.post([weak = weak_from_this(), step] {
      if (const auto self = weak.lock(); self && !self->abandoned_) (*self.*step)();
    });
  }

  void after_others() {
    client_->io_.post_after_io([weak = weak_from_this()] {
      if (const auto self = weak.lock(); self && !self->abandoned_) self->pump();
    });
  }

  void begin() {
    const auto proxy = protocol::proxy_for(request_.target, client_->rules_.network);
    if (!proxy) return end(proxy.error());
    proxy_ = *proxy;
    auto idle = may_reuse_ ? client_->idle_.take(request_.target) : nullptr;
    reused_ = idle != nullptr;
    if (reused_) return send_on(std::move(idle));
    dialing_ = client_->dialer_->dial(request_.target, proxy_, [this](auto made) {
      const auto self = shared_from_this();
      made ? send_on(std::move(*made)) : end(made.error());
    });
  }

  void resume() {
    stalled_ = false;
    pump();
  }

 private:
  using state = byte_stream::state;
  static constexpr std::size_t read_size = 65'536;

  void send_on(std::unique_ptr<byte_stream> stream) {
    // A small body is appended to the head, so that both take one write and one packet.
    constexpr std::size_t largest_joined = 16'384;
    protocol::header_list changed;
    const bool is_changed = foreign_ || !client_->cookies_.empty();
    if (is_changed && !foreign_) changed = request_.private_headers;
    if (is_changed)
      client_->cookies_.add_to(changed, request_.target, protocol::cookie_jar::clock::now());
    body_ = request_.body ? std::string_view{*request_.body} : std::string_view{};
    head_ = write_request_head(
        request_.method, request_.target, proxy_ && !request_.target.secure ? &*proxy_ : nullptr,
        is_changed ? changed : request_.private_headers, request_.headers, body_.size());
    if (body_.size() <= largest_joined) head_ += std::exchange(body_, {});
    written_ = 0;
    write_failed_ = announced_ = false;
    parser_ = std::make_unique<response_parser>(client_->rules_.max_head_bytes);
    stream_ = std::move(stream);
    stream_->on_ready([this] { pump(); });
    write();
    // No answer can be there yet.
    write_failed_ ? pump() : stream_->await_input();
  }

  std::string_view unwritten() const {
    return written_ < head_.size() ? std::string_view{head_}.substr(written_)
                                   : body_.substr(written_ - head_.size());
  }

  void pump() {
    if (reset_wait_) return;
    const auto self = shared_from_this();
    write();
    // A server that stops reading may still have said why.
    read();
  }

  void write() {
    while (stream_ && !write_failed_ && !unwritten().empty()) {
      const auto step = stream_->write(unwritten());
      written_ += step.bytes;
      if (step.outcome == state::blocked) break;
      write_failed_ = step.outcome != state::done;
    }
  }

  void read() {
    constexpr int reads_per_turn = 16;
    std::array<char, read_size> buffer;  // NOLINT(*-member-init): filling it would cost each call.
    for (int count = 0; stream_; ++count) {
      if (client_->paused_) {
        if (!std::exchange(stalled_, true)) client_->stalled_.push_back(weak_from_this());
        return;
      }
      if (count == reads_per_turn || (count > 0 && throttle_.is_slowed())) return after_others();
      const auto step = stream_->read({buffer.data(), throttle_.size()});
      if (step.outcome == state::blocked && !write_failed_) return;
      if (step.outcome != state::done) return on_closed(step.outcome == state::closed);
      const auto counted = client_->messages_;
      take({buffer.data(), step.bytes});
      // Only a plain socket is sure to be empty after a short read. TLS may hold bytes of its own.
      const bool is_empty =
          stream_ && !stream_->uses_tls() && !write_failed_ && step.bytes < throttle_.size();
      throttle_.note(step.bytes, client_->messages_ - counted);
      if (is_empty) return stream_->await_input();
    }
  }

  void take(std::string_view bytes) {
    auto parts = parser_->feed(bytes);
    if (!parts) {
      auto failure = parts.error();
      failure.delivery = delivery::may_have_run;
      return end(std::move(failure));
    }
    const auto* head = parser_->head();
    if (head == nullptr) return;
    if (!announced_) store_cookies(*head);
    if (protocol::is_redirect(head->status)) return redirect(*head);
    // The connection is released first, so that a request which a handler starts can reuse it.
    const bool complete = parser_->is_complete();
    if (complete) release_stream();
    if (!std::exchange(announced_, true) && !ignoring_)
      handlers_.on_head(*head, foreign_ ? &request_.target : nullptr);
    for (const auto part : *parts)
      if (!ignoring_) handlers_.on_body(part);
    if (complete) end(std::nullopt);
  }

  void store_cookies(const response_head& head) {
    for (const auto& [name, value] : head.headers)
      if (protocol::equals_ignoring_case(name, "Set-Cookie"))
        client_->cookies_.store(request_.target, value, protocol::cookie_jar::clock::now());
  }

  void release_stream() {
    auto stream = std::move(stream_);
    // Some proxies close after each response without saying so, and the next request would race
    // with that.
    const bool relayed = proxy_ && !request_.target.secure;
    if (!relayed && is_request_sent() && parser_->leaves_connection_usable())
      client_->idle_.put(request_.target, std::move(stream), parser_->head()->headers);
  }

  void redirect(const response_head& head) {
    release_stream();
    auto next =
        protocol::follow_redirect(request_.target, request_.method == "GET", head.status,
                                  protocol::header_value(head.headers, "Location"), redirects_++);
    // Only 307 and 308 promise that the request was not acted on.
    if (!next)
      return end(error{errc::server_error, next.error().message,
                       head.status >= 307 ? delivery::not_sent : delivery::may_have_run});
    foreign_ = foreign_ || !protocol::same_origin(request_.target, *next);
    request_.target = std::move(*next);
    begin_again();
  }

  void begin_again() {
    stream_.reset();
    head_.clear();
    later(&exchange::begin);
  }

  void on_closed(bool orderly) {
    if (orderly) parser_->finish();
    if (parser_->is_complete()) return end(std::nullopt);
    const bool may_have_crossed = reused_ && !parser_->has_begun() && is_request_sent();
    const auto request = may_have_crossed ? stream_->last_write_before_close() : last_write{};
    if (request.settles_in.count() > 0 && !reset_wait_)
      return reset_wait_.emplace(client_->io_).set_in(request.settles_in, [this, orderly] {
        const auto self = shared_from_this();
        on_closed(orderly);
      });
    reset_wait_.reset();
    const bool unsent = request.was_refused || (!parser_->has_begun() && !is_request_sent());
    if (unsent && reused_) {
      may_reuse_ = false;
      return begin_again();
    }
    if (unsent)
      return end(error{errc::unreachable, "did not take the request: " + stream_->fault()});
    end(error{errc::connection_lost, "did not finish its answer: " + stream_->fault(),
              delivery::may_have_run});
  }

  void end(const std::optional<error>& failure) {
    stream_.reset();
    if (!ignoring_) return handlers_.on_end(failure);
    if (const auto done = std::exchange(on_ignored_end_, {})) done();
  }

  std::shared_ptr<http_client> client_;
  http_request request_;
  http_handlers handlers_;
  std::function<void()> on_ignored_end_;
  bool ignoring_ = false;
  bool abandoned_ = false;
  int redirects_ = 0;
  bool foreign_ = false;
  bool may_reuse_ = true;

  std::optional<protocol::url> proxy_;
  std::shared_ptr<void> dialing_;
  std::unique_ptr<byte_stream> stream_;
  bool reused_ = false;
  /// Runs while a request that crossed the server's close waits to be refused.
  std::optional<timer> reset_wait_;
  /// Empty until there is a connection.
  std::string head_;
  std::string_view body_;
  std::size_t written_ = 0;
  bool write_failed_ = false;
  std::unique_ptr<response_parser> parser_;
  read_throttle throttle_{read_size};
  bool announced_ = false;
  bool stalled_ = false;
};

http_client::http_client(const std::shared_ptr<http_context>& context, const dialer::rules& rules)
    : io_(context->io),
      rules_(rules),
      dialer_(std::make_shared<dialer>(context, rules)),
      idle_(io_) {}

std::shared_ptr<http_exchange> http_client::start(http_request request, http_handlers handlers) {
  const auto made =
      std::make_shared<exchange>(shared_from_this(), std::move(request), std::move(handlers));
  made->later(&exchange::begin);
  // The exchange keeps itself alive while it calls a handler, so the owner's handle has a separate
  // reference count.
  return {made.get(), [owned = made](http_exchange* /*same*/) mutable {
            owned->abandon();
            owned.reset();
          }};
}

void http_client::set_paused(bool paused) {
  paused_ = paused;
  if (paused) return;
  for (const auto& weak : std::exchange(stalled_, {}))
    if (const auto waiting = weak.lock()) waiting->later(&exchange::resume);
}

}  // namespace troupe::transports
