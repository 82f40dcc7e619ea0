#include "bench/driver/channel.hpp"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

#include "bench/common/loopback.hpp"

namespace troupe::bench {

namespace {

/// Turns the result of `SSL_read` or `SSL_write` into that of the system call.
ssize_t as_system_result(const SSL* tls, int result) {
  if (result > 0) return result;
  const int cause = SSL_get_error(tls, result);
  errno = cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE ? EAGAIN : EPIPE;
  return -1;
}

}  // namespace

std::shared_ptr<SSL_CTX> tls_context(const std::string& ca_file) {
  std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  if (!context || SSL_CTX_load_verify_file(context.get(), ca_file.c_str()) != 1) {
    throw std::runtime_error("cannot read certificates from " + ca_file);
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set1_ip_asc(SSL_CTX_get0_param(context.get()), "127.0.0.1");
  SSL_CTX_set_mode(context.get(), SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  return context;
}

channel::channel(int input, int output) : input_(input), output_(output) {}

channel::~channel() {
  SSL_free(tls_);
  close(input_);
  if (output_ != input_) close(output_);
  for (int ms = 0; child_ != 0 && waitpid(child_, nullptr, WNOHANG) == 0; ++ms) {
    if (ms == 1000) kill(child_, SIGTERM);
    if (ms == 2000) kill(child_, SIGKILL);
    usleep(1000);
  }
}

std::unique_ptr<channel> channel::to_child(const std::vector<std::string>& command) {
  int to[2];
  int from[2];
  if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "pipe");
  }
  std::unique_ptr<channel> pipes{new channel(from[0], to[1])};

  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, to[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, from[1], STDOUT_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, command.front().c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(to[0]);
  close(from[1]);
  if (failure != 0) return nullptr;
  pipes->child_ = child;
  fcntl(pipes->output_, F_SETFL, O_NONBLOCK);
  return pipes;
}

std::unique_ptr<channel> channel::to_loopback(long port, SSL_CTX* tls, double timeout) {
  const sockaddr_in address = loopback_address(port);
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) throw std::system_error(errno, std::generic_category(), "socket");
  std::unique_ptr<channel> connection{new channel(fd, fd)};
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return nullptr;
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (tls != nullptr) {
    const timeval patience{.tv_sec = static_cast<time_t>(timeout) + 1};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    connection->tls_ = SSL_new(tls);
    if (SSL_set_fd(connection->tls_, fd) != 1 || SSL_connect(connection->tls_) != 1) return nullptr;
  }
  fcntl(fd, F_SETFL, O_NONBLOCK);
  return connection;
}

ssize_t channel::write_some(std::string_view data) const {
  if (tls_ == nullptr) return write(output_, data.data(), data.size());
  return as_system_result(tls_, SSL_write(tls_, data.data(), static_cast<int>(data.size())));
}

ssize_t channel::read_some(char* into, size_t size) const {
  if (tls_ == nullptr) return ::read(input_, into, size);
  // Reading ahead saves a system call for each record. No event announces what was read ahead, so
  // all of it is taken now, and it stops while there is still room for that.
  constexpr int room_for_read_ahead = 2 * SSL3_RT_MAX_PACKET_SIZE;
  SSL_set_read_ahead(tls_, 1);
  ssize_t total = 0;
  do {
    if (size - total < room_for_read_ahead + SSL3_RT_MAX_PACKET_SIZE) SSL_set_read_ahead(tls_, 0);
    const int room = static_cast<int>(size - total);
    const ssize_t n = as_system_result(tls_, SSL_read(tls_, into + total, room));
    if (n < 0) return total > 0 ? total : n;
    total += n;
  } while (SSL_has_pending(tls_) == 1);
  return total;
}

void channel::flush() {
  if (unsent_.empty()) return;
  const ssize_t n = write_some(std::string_view{unsent_}.substr(sent_));
  if (n > 0) sent_ += n;
  // After a failed write, the next read reports the loss.
  if (sent_ == unsent_.size() || (n < 0 && errno != EAGAIN)) {
    unsent_.clear();
    sent_ = 0;
  }
}

std::optional<std::string_view> channel::read() const {
  static char chunk[1 << 18];
  const ssize_t n = read_some(chunk, sizeof chunk);
  if (n > 0) return std::string_view{chunk, static_cast<size_t>(n)};
  if (n < 0 && (errno == EAGAIN || errno == EINTR)) return std::string_view{};
  return std::nullopt;
}

}  // namespace troupe::bench
