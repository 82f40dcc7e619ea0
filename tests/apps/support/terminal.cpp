#include "tests/apps/support/terminal.hpp"

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

#include "protocol/text/text.hpp"

namespace troupe::test {
namespace {

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> out(words.size() + 1);
  for (std::size_t at = 0; at < words.size(); ++at) out[at] = words[at].data();
  return out;
}

}  // namespace

terminal::terminal(const command& what) {
  auto words = what.argv;
  std::vector<std::string> variables;
  for (const auto& [name, value] : what.env) variables.emplace_back(name + '=').append(value);
  const auto argv = pointers(words);
  const auto envp = pointers(variables);
  const winsize size{.ws_row = 24, .ws_col = 80};
  pid_ = forkpty(&fd_, nullptr, nullptr, &size);
  if (pid_ < 0) throw std::runtime_error("forkpty failed");
  if (pid_ > 0) return;
  if (chdir(what.cwd.c_str()) == 0) execve(argv[0], argv.data(), envp.data());
  _exit(127);
}

terminal::~terminal() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(fd_);
}

void terminal::type(std::string_view keys) const {
  if (write(fd_, keys.data(), keys.size()) != std::ssize(keys))
    throw std::runtime_error("cannot type");
}

std::string terminal::await(std::string_view text) {
  const deadline limit{patience};
  while (output_.find(text, passed_) == std::string::npos)
    if (!read_more(limit))
      throw std::runtime_error("no " + protocol::escape_line(text) + " in:\n" +
                               protocol::escape_text(output_));
  const auto at = output_.find(text, passed_);
  const auto from = std::exchange(passed_, at + text.size());
  return output_.substr(from, at - from);
}

void terminal::hang_up() {
  close(std::exchange(fd_, -1));
}

int terminal::finish() {
  for (const deadline limit{patience}; fd_ >= 0 && read_more(limit);) {
  }
  if (!wait_gone(pid_))
    throw std::runtime_error("no end after:\n" + protocol::escape_text(output_));
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool terminal::read_more(const deadline& limit) {
  pollfd readable{fd_, POLLIN, 0};
  if (limit.left_ms() == 0 || poll(&readable, 1, limit.left_ms()) <= 0) return false;
  std::array<char, 4096> chunk{};
  const auto count = read(fd_, chunk.data(), chunk.size());
  if (count > 0) output_.append(chunk.data(), count);
  return count > 0;
}

}  // namespace troupe::test
