#include "transports/http/client/dialer.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <list>
#include <system_error>

#include "protocol/text/ascii.hpp"
#include "protocol/text/text.hpp"
#include "transports/http/client/request_head.hpp"
#include "transports/http/client/response_parser.hpp"
#include "transports/io/timer.hpp"
#include "transports/os/sockets.hpp"

namespace troupe::transports {

/// The making of one connection.
class dialer::attempt : public std::enable_shared_from_this<attempt> {
 public:
  attempt(std::shared_ptr<dialer> owner, protocol::url target, std::optional<protocol::url> proxy,
          handler done)
      : owner_(std::move(owner)),
        target_(std::move(target)),
        proxy_(std::move(proxy)),
        done_(std::move(done)),
        limit_(owner_->context_->io),
        stagger_(owner_->context_->io),
        tunnel_answer_(owner_->rules_.max_head_bytes) {}

  void start() {
    const auto timeout = owner_->rules_.timeout;
    limit_.set_in(timeout, [this, timeout] {
      fail("timed out after " + protocol::describe(timeout) + ' ' + activity_);
    });
    if (!target_.secure || owner_->trust_) return look_up();
    owner_->load_trust([weak = weak_from_this()](const auto& trust) {
      const auto self = weak.lock();
      if (self && self->done_) trust ? self->look_up() : self->finish(trust.error());
    });
  }

 private:
  using state = byte_stream::state;

  const protocol::url& first_hop() const { return proxy_ ? *proxy_ : target_; }

  void look_up() {
    activity_ = "looking up the name";
    owner_->context_->names.find(first_hop().host, [weak = weak_from_this()](const auto& found) {
      if (const auto self = weak.lock(); self && self->done_) self->on_found(found);
    });
  }

  void on_found(const result<address_list>& found) {
    if (!found || found->empty())
      return fail("the name " + protocol::escape_line(first_hop().host) + " was not found" +
                  (found ? "" : " (" + found.error().message + ')'));
    if (auto* const observer = owner_->rules_.observer; observer != nullptr && !proxy_)
      for (const auto& address : *found)
        if (const auto allowed = observer->check_address(address); !allowed)
          return finish(allowed.error());
    activity_ = "connecting";
    addresses_ = *found;
    // One address family may have no route, so the second attempt uses the other family.
    const auto other =
        std::ranges::find(addresses_, !protocol::is_ipv4(addresses_.front()), protocol::is_ipv4);
    if (other != addresses_.end()) std::rotate(addresses_.begin() + 1, other, other + 1);
    try_next_address();
  }

  void try_next_address() {
    constexpr std::chrono::milliseconds head_start{250};
    while (tried_ < addresses_.size()) {
      if (const int number = connect_to(addresses_[tried_++]); number != 0) {
        note_connect_error(number);
        continue;
      }
      if (tried_ < addresses_.size()) stagger_.set_in(head_start, [this] { try_next_address(); });
      return;
    }
    if (racing_.empty()) fail(std::generic_category().message(first_error_));
  }

  /// Adds a candidate to the race. Gives 0, or the `errno` of a failure.
  int connect_to(const protocol::ip_address& address) {
    auto socket = begin_connect(address, first_hop().port);
    if (!socket) return errno;
    try {
      racing_.push_back(std::make_unique<byte_stream>(owner_->context_->io, std::move(socket)));
    } catch (const std::system_error& refusal) {
      return refusal.code().value();
    }
    racing_.back()->on_ready(
        [this, at = std::prev(racing_.end()), address] { on_connecting(at, address); });
    racing_.back()->await_output();
    return 0;
  }

  void on_connecting(std::list<std::unique_ptr<byte_stream>>::iterator at,
                     const protocol::ip_address& address) {
    const int number = connect_error((*at)->output().get());
    if (number == EINPROGRESS) return (*at)->await_output();
    if (number != 0) {
      note_connect_error(number);
      racing_.erase(at);
      return try_next_address();
    }
    stream_ = std::move(*at);
    peer_ = address;
    racing_.clear();
    stagger_.cancel();
    if (proxy_ && target_.secure) tunnel_request_ = write_connect_head(target_, *proxy_);
    stream_->on_ready([this] { go_on(); });
    go_on();
  }

  void note_connect_error(int number) {
    if (first_error_ == 0) first_error_ = number;
  }

  void go_on() {
    if (!target_.secure) return succeed();
    activity_ = "waiting for the proxy";
    auto outcome = proxy_ ? open_tunnel() : state::done;
    if (outcome == state::done) {
      activity_ = "in the TLS handshake";
      outcome = stream_->connect_tls(*owner_->trust_, target_.host);
    }
    if (outcome == state::done) return succeed();
    if (outcome != state::blocked) fail(tunnel_fault_.empty() ? stream_->fault() : tunnel_fault_);
  }

  state open_tunnel() {
    while (!tunnel_request_.empty()) {
      const auto step = stream_->write(tunnel_request_);
      if (step.outcome != state::done) return step.outcome;
      tunnel_request_.erase(0, step.bytes);
    }
    // The proxy sends nothing after its response until the TLS handshake has begun.
    for (std::array<char, 1024> buffer{}; tunnel_answer_.head() == nullptr;) {
      const auto step = stream_->read(buffer);
      if (step.outcome != state::done) return step.outcome;
      if (const auto fed = tunnel_answer_.feed({buffer.data(), step.bytes}); !fed) {
        tunnel_fault_ = "the proxy " + fed.error().message;
        return state::failed;
      }
    }
    const auto status = tunnel_answer_.head()->status;
    if (status / 100 == 2) return state::done;
    tunnel_fault_ = "the proxy answered HTTP " + std::to_string(status) +
                    (status == 407 ? ": it wants a name and password in its URL" : "");
    return state::failed;
  }

  void succeed() {
    if (auto* const observer = owner_->rules_.observer) observer->on_connected(peer_);
    finish(std::move(stream_));
  }

  void fail(std::string why) {
    if (auto* const observer = owner_->rules_.observer) observer->on_unreachable(why);
    why[0] = protocol::lower_case(why[0]);
    finish(error{errc::unreachable,
                 "could not be reached at " + protocol::escape_line(host_and_port(target_)) +
                     (proxy_ ? " through the proxy " + host_and_port(*proxy_) : "") + ": " + why});
  }

  /// The handler may destroy this object.
  void finish(result<std::unique_ptr<byte_stream>> outcome) {
    limit_.cancel();
    stagger_.cancel();
    racing_.clear();
    stream_.reset();
    std::exchange(done_, {})(std::move(outcome));
  }

  std::shared_ptr<dialer> owner_;
  protocol::url target_;
  std::optional<protocol::url> proxy_;
  handler done_;
  const char* activity_ = "reading the trusted certificates";
  timer limit_, stagger_;
  address_list addresses_;
  std::size_t tried_ = 0;
  std::list<std::unique_ptr<byte_stream>> racing_;
  int first_error_ = 0;
  std::unique_ptr<byte_stream> stream_;
  protocol::ip_address peer_{};
  std::string tunnel_request_, tunnel_fault_;
  response_parser tunnel_answer_;
};

std::shared_ptr<void> dialer::dial(const protocol::url& target,
                                   const std::optional<protocol::url>& proxy, handler done) {
  auto made = std::make_shared<attempt>(shared_from_this(), target, proxy, std::move(done));
  made->start();
  return made;
}

void dialer::load_trust(trust_handler done) {
  awaiting_trust_.push_back(std::move(done));
  if (awaiting_trust_.size() > 1) return;
  context_->offload([weak = weak_from_this(), &io = context_->io, policy = rules_.network] {
    io.post([weak, loaded = tls_client_context::load(policy)] {
      const auto self = weak.lock();
      if (!self) return;
      if (loaded) self->trust_ = *loaded;
      for (const auto& waiting : std::exchange(self->awaiting_trust_, {})) waiting(loaded);
    });
  });
}

}  // namespace troupe::transports
