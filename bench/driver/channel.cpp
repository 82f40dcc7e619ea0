#include "bench/driver/channel.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace troupe::bench {

channel::channel(int input, int output) : input_(input), output_(output) {
  fcntl(output_, F_SETFL, O_NONBLOCK);
}

channel::~channel() {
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
  return pipes;
}

std::unique_ptr<channel> channel::to_loopback(long port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) throw std::system_error(errno, std::generic_category(), "socket");
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<uint16_t>(port)),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close(fd);
    return nullptr;
  }
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return std::unique_ptr<channel>{new channel(fd, fd)};
}

void channel::flush() {
  if (unsent_.empty()) return;
  const ssize_t n = write(output_, unsent_.data() + sent_, unsent_.size() - sent_);
  if (n > 0) sent_ += n;
  // After a failed write, the next read reports the loss.
  if (sent_ == unsent_.size() || (n < 0 && errno != EAGAIN)) {
    unsent_.clear();
    sent_ = 0;
  }
}

std::optional<std::string_view> channel::read() const {
  static char chunk[1 << 18];
  const ssize_t n = ::read(input_, chunk, sizeof chunk);
  if (n > 0) return std::string_view{chunk, static_cast<size_t>(n)};
  if (n < 0 && (errno == EAGAIN || errno == EINTR)) return std::string_view{};
  return std::nullopt;
}

}  // namespace troupe::bench
