#include "transports/os/descriptor_limit.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "transports/os/files.hpp"

namespace troupe::transports {
namespace {

constexpr rlim_t most_descriptors = rlim_t{1} << 20;

/// 0 until it is raised.
std::atomic<rlim_t> limit_before_raise{0};

rlimit descriptor_limits() {
  rlimit limits{};
  getrlimit(RLIMIT_NOFILE, &limits);
  return limits;
}

}  // namespace

void raise_descriptor_limit() {
  const auto before = descriptor_limits();
  const rlimit raised{std::min(before.rlim_max, most_descriptors), before.rlim_max};
  if (raised.rlim_cur > before.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
    limit_before_raise = before.rlim_cur;
}

std::optional<rlim_t> original_descriptor_limit() {
  const rlim_t before = limit_before_raise;
  return before != 0 ? std::optional{before} : std::nullopt;
}

void give_original_limit_to(pid_t process) {
  if (const auto before = original_descriptor_limit()) {
    const rlimit lowered{*before, descriptor_limits().rlim_max};
    prlimit(process, RLIMIT_NOFILE, &lowered, nullptr);
  }
}

original_fd_limit_guard::original_fd_limit_guard() {
  give_original_limit_to(0);
}

original_fd_limit_guard::~original_fd_limit_guard() {
  if (original_descriptor_limit()) raise_descriptor_limit();
}

std::string why_clients_wait(int code) {
  return "new clients have to wait: " + (code == EMFILE || code == ENFILE
                                             ? "no file descriptors are left (see `ulimit -n`)"
                                             : std::generic_category().message(code));
}

void reserve_descriptors_for(std::size_t servers) {
  constexpr rlim_t for_each_server = 5;
  constexpr rlim_t for_the_rest = 48;
  const auto highest = std::min({servers * for_each_server + for_the_rest,
                                 descriptor_limits().rlim_cur - 1, most_descriptors});
  const auto any = open_reference("/");
  const unique_fd far{fcntl(any.get(), F_DUPFD_CLOEXEC, static_cast<int>(highest))};
}

}  // namespace troupe::transports
