#include "actors/caf/network/tls_socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <list>
#include <system_error>
#include <vector>

#include <openssl/err.h>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/openssl/session.hpp>

#include "actors/caf/network/tcp_connect.hpp"
#include "transports/cluster/certificate_name.hpp"

namespace troupe::network {
namespace {

using caf::io::network::rw_state;

/// CAF gives no access to the peer's certificate. An explicit instantiation may name a private
/// member, and its friend hands that out.
SSL* ssl_of(const caf::openssl::session& session);

template <auto Member>
struct ssl_accessor {
  friend SSL* ssl_of(const caf::openssl::session& session) { return session.*Member; }
};

template struct ssl_accessor<&caf::openssl::session::ssl_>;

/// CAF's session, with OpenSSL's queue of errors emptied before each use.
struct error_clearing_session {
  caf::openssl::session_ptr inner;

  explicit error_clearing_session(caf::openssl::session_ptr session) : inner(std::move(session)) {}

  rw_state read_some(std::size_t& done, int socket, void* into, std::size_t size) const {
    ERR_clear_error();
    return inner->read_some(done, socket, into, size);
  }

  rw_state write_some(std::size_t& done, int socket, const void* from, std::size_t size) const {
    ERR_clear_error();
    return inner->write_some(done, socket, from, size);
  }

  bool must_read_more(int socket, std::size_t threshold) const {
    return inner->must_read_more(socket, threshold);
  }
};

/// An established TLS connection, in the form that CAF's broker reads and writes.
class tls_scribe final : public caf::io::scribe {
 public:
  tls_scribe(caf::actor_system& system, transports::unique_fd socket,
             error_clearing_session session, std::shared_ptr<void> admission)
      : scribe(caf::io::connection_handle::from_int(++last_handle)),
        stream_(static_cast<caf::io::network::default_multiplexer&>(system.middleman().backend()),
                socket.release(), std::move(session)),
        admission_(std::move(admission)) {}

  void configure_read(caf::io::receive_policy::config policy) override {
    stream_.configure_read(policy);
    add_to_loop();
  }

  void graceful_shutdown() override {
    stream_.graceful_shutdown();
    detach(&stream_.backend(), false);
  }

  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  void flush() override { stream_.flush(this); }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override {
    stream_.passivate();
    // The deleter runs after this turn of the loop, or when the loop ends and drops the task.
    const std::shared_ptr<void> on_next_turn{
        nullptr, [self = caf::intrusive_ptr<tls_scribe>{this}](void*) { self->release_stream(); }};
    stream_.backend().post([on_next_turn] {});
  }

  // CAF's broker never calls these two.
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }

 private:
  /// The stream holds this object until the loop says that it has left. If it joins and leaves in
  /// one turn, CAF never says so, and the socket would stay open for good.
  void release_stream() {
    namespace loop = caf::io::network;
    if (!detached()) return;
    if ((stream_.eventbf() & loop::input_mask) == 0)
      stream_.removed_from_loop(loop::operation::read);
    if ((stream_.eventbf() & loop::output_mask) == 0)
      stream_.removed_from_loop(loop::operation::write);
  }

  /// CAF would use the descriptor as the handle, but that is reused before the broker forgets it.
  static inline std::atomic<std::int64_t> last_handle{0};

  caf::io::network::stream_impl<error_clearing_session> stream_;
  /// Comes last, so that it is dropped before the stream closes its socket.
  std::shared_ptr<void> admission_;
};

/// A TLS handshake in progress on a non-blocking socket.
class handshake {
 public:
  handshake(const socket_context& context, transports::unique_fd socket, bool accepts)
      : context_(context),
        socket_(std::move(socket)),
        session_(caf::openssl::make_session(context.system, socket_.get(), accepts)) {}

  int socket() const { return socket_.get(); }
  std::chrono::steady_clock::time_point deadline() const { return deadline_; }

  /// Returns `indeterminate` once the handshake is complete, and `success` while it needs more
  /// input.
  rw_state step() const {
    std::size_t none = 0;
    return session_.inner ? session_.read_some(none, socket(), nullptr, 0) : rw_state::failure;
  }

  /// Null if the peer is revoked.
  caf::io::scribe_ptr finish() {
    auto admission = context_.admit(
        transports::name_in(SSL_get0_peer_certificate(ssl_of(*session_.inner))), socket());
    if (!admission) return nullptr;
    // CAF does not end before it has written its last bytes, even to a machine that is gone.
    const auto limit = static_cast<unsigned>(context_.timeout.count());
    setsockopt(socket(), IPPROTO_TCP, TCP_USER_TIMEOUT, &limit, sizeof limit);
    return caf::make_counted<tls_scribe>(context_.system, std::move(socket_), std::move(session_),
                                         std::move(admission));
  }

 private:
  const socket_context& context_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + context_.timeout;
  transports::unique_fd socket_;
  error_clearing_session session_;
};

}  // namespace

result<caf::io::scribe_ptr> connect_tls(const socket_context& context,
                                        const protocol::host_and_port& address) {
  auto socket = connect_within(address, context.timeout, context.cancelled);
  if (!socket) return socket.error();
  const deadline_socket_waiter wait{context.timeout, context.cancelled};
  handshake attempt{context, std::move(*socket), false};
  for (auto state = attempt.step(); state != rw_state::indeterminate; state = attempt.step()) {
    if (state == rw_state::failure)
      return error{
          errc::unreachable,
          ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_CERTIFICATE_VERIFY_FAILED
              ? "its certificate was not issued by this cluster's authority, or has expired"
              : "what answers there is not a member of a cluster"};
    if (const auto ready = wait.until(attempt.socket(), POLLIN); !ready) return ready.error();
  }
  if (auto connection = attempt.finish()) return connection;
  return error{errc::unreachable, "its certificate was revoked"};
}

void accept_tls(const socket_context& context, int listener,
                const std::function<void(caf::io::scribe_ptr)>& take) {
  constexpr std::size_t most_pending = 256;
  constexpr int pause_ms = 100;
  std::list<handshake> pending;
  const auto finish = [&](handshake& done) {
    if (auto connection = done.finish()) take(std::move(connection));
  };
  for (std::vector<pollfd> watched;; watched.clear()) {
    watched.insert(watched.end(), {{context.cancelled, POLLIN, 0}, {listener, POLLIN, 0}});
    for (const auto& each : pending) watched.push_back({each.socket(), POLLIN, 0});
    poll(watched.data(), watched.size(), pending.empty() ? -1 : pause_ms);
    if (watched[0].revents != 0) return;

    const auto now = std::chrono::steady_clock::now();
    pending.remove_if([&, event = watched.begin() + 2](handshake& each) mutable {
      const auto state = (event++)->revents != 0 ? each.step() : rw_state::success;
      if (state == rw_state::indeterminate) finish(each);
      return state != rw_state::success || each.deadline() < now;
    });

    if (watched[1].revents == 0) continue;
    transports::unique_fd socket{accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    // A session opens its three files anew, and throws if there are no descriptors for that.
    try {
      if (!socket) throw std::system_error(errno, std::generic_category());
      if (pending.size() == most_pending) pending.pop_front();
      const auto state = pending.emplace_back(context, std::move(socket), true).step();
      if (state == rw_state::indeterminate) finish(pending.back());
      if (state != rw_state::success) pending.pop_back();
    } catch (const std::runtime_error&) {
      poll(watched.data(), 1, pause_ms);
    }
  }
}

}  // namespace troupe::network
