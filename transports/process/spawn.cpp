#include "transports/process/spawn.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "protocol/text/text.hpp"
#include "transports/os/descriptor_limit.hpp"
#include "transports/os/private_fd_table.hpp"
#include "transports/os/processes.hpp"
#include "transports/process/keeper_contract.hpp"

namespace troupe::transports {
namespace {

constexpr int channel_count = keeper::control_fd + 1;
constexpr int first_free_fd = keeper::lease_fd + 1;
static_assert(keeper::lease_fd == channel_count);
/// From here on, a thread costs less than a copy of the table.
constexpr int many_descriptors = 512;

[[noreturn]] void fail(const std::string& action, int code) {
  if (code == EMFILE || code == ENFILE) {
    throw std::runtime_error("no file descriptors are left (see `ulimit -n`)");
  }
  if (code == E2BIG) throw std::runtime_error("its arguments and environment are too large");
  throw std::system_error(code, std::generic_category(), action);
}

/// A host may have closed its standard streams. Our pipes must neither take their numbers nor be
/// overwritten while the keeper's descriptors are put in place.
unique_fd lift(unique_fd fd) {
  if (fd.get() >= first_free_fd) return fd;
  unique_fd lifted{fcntl(fd.get(), F_DUPFD_CLOEXEC, first_free_fd)};
  if (!lifted) fail("a pipe could not be moved", errno == EINVAL ? EMFILE : errno);
  return lifted;
}

struct channel {
  unique_fd ours;
  unique_fd theirs;
};

/// The pipe or socket that becomes the keeper's descriptor `number`.
channel make_channel(int number) {
  std::array<int, 2> ends{};
  const int status = number == keeper::control_fd
                         ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data())
                         : pipe2(ends.data(), O_CLOEXEC);
  if (status != 0) fail("a pipe could not be made", errno);
  if (number == STDIN_FILENO) std::swap(ends[0], ends[1]);
  channel made{unique_fd{ends[0]}, unique_fd{ends[1]}};
  fcntl(made.ours.get(), F_SETFL, O_NONBLOCK);
  return {lift(std::move(made.ours)), lift(std::move(made.theirs))};
}

std::vector<std::string> write_orders(const protocol::launch& target,
                                      std::chrono::milliseconds grace, daemons policy) {
  std::vector<std::string> orders{keeper::grace_prefix + std::to_string(grace.count()),
                                  keeper::cwd_prefix + target.cwd,
                                  keeper::argument_prefix + target.command};
  if (policy == daemons::spare) orders.emplace_back(keeper::spare_daemons_flag);
  if (target.lease >= 0) orders.emplace_back(keeper::lease_flag);
  if (const auto limit = original_descriptor_limit()) {
    orders.push_back(keeper::descriptors_prefix + std::to_string(*limit));
  }
  for (const auto& word : target.args) orders.push_back(keeper::argument_prefix + word);
  for (const auto& [name, value] : target.environment) {
    orders.emplace_back(keeper::variable_prefix).append(name).append("=").append(value);
  }
  for (const auto& order : orders) {
    if (order.find('\0') != std::string::npos) {
      throw std::runtime_error("its command, arguments, folder or environment hold a NUL byte");
    }
  }
  return orders;
}

}  // namespace

spawned_keeper spawn_keeper(const std::string& keeper, const protocol::launch& target,
                            std::chrono::milliseconds grace, daemons policy) {
  auto orders = write_orders(target, grace, policy);
  std::vector<char*> environment;
  environment.reserve(orders.size() + 1);
  for (auto& order : orders) environment.push_back(order.data());
  environment.push_back(nullptr);

  std::array<channel, channel_count> channels;
  std::vector<int> theirs;
  for (int number = 0; number < channel_count; ++number) {
    channels[number] = make_channel(number);
    theirs.push_back(channels[number].theirs.get());
  }
  const bool leased = target.lease >= 0;
  const unique_fd lease{leased ? fcntl(target.lease, F_DUPFD_CLOEXEC, first_free_fd) : -1};
  if (leased && !lease) fail("its lease could not be handed over", errno);
  if (leased) theirs.push_back(lease.get());

  std::string name = "troupe-keeper";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t pid = 0;
  const auto run = [&](const std::vector<int>& descriptors) {
    pid = spawn_session_leader(keeper, arguments.data(), environment.data(), descriptors);
  };
  if (theirs.back() < many_descriptors || !run_with_private_fd_table(theirs, run)) run(theirs);
  if (pid < 0)
    fail("Troupe's keeper program \"" + protocol::escape_line(keeper) + "\" could not be run",
         -pid);
  return {pid, std::move(channels[STDIN_FILENO].ours), std::move(channels[STDOUT_FILENO].ours),
          std::move(channels[STDERR_FILENO].ours), std::move(channels[keeper::control_fd].ours)};
}

}  // namespace troupe::transports
