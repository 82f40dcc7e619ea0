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
#include "transports/process/confinement.hpp"
#include "transports/process/keeper_contract.hpp"

namespace troupe::transports {
namespace {

constexpr int pair_count = keeper::control_fd + 1;
constexpr int first_free_fd = keeper::lease_fd + 1;
static_assert(keeper::lease_fd == pair_count);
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
unique_fd move_above_reserved(unique_fd fd) {
  if (fd.get() >= first_free_fd) return fd;
  unique_fd lifted{fcntl(fd.get(), F_DUPFD_CLOEXEC, first_free_fd)};
  if (!lifted) fail("a pipe could not be moved", errno == EINVAL ? EMFILE : errno);
  return lifted;
}

/// The two ends of a pipe or socket between this process and the keeper.
struct descriptor_pair {
  unique_fd ours;
  unique_fd theirs;
};

/// The pipe or socket that becomes the keeper's descriptor `number`.
descriptor_pair make_pair_for(int number) {
  std::array<int, 2> ends{};
  const int status = number == keeper::control_fd
                         ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data())
                         : pipe2(ends.data(), O_CLOEXEC);
  if (status != 0) fail("a pipe could not be made", errno);
  if (number == STDIN_FILENO) std::swap(ends[0], ends[1]);
  descriptor_pair made{unique_fd{ends[0]}, unique_fd{ends[1]}};
  fcntl(made.ours.get(), F_SETFL, O_NONBLOCK);
  return {move_above_reserved(std::move(made.ours)), move_above_reserved(std::move(made.theirs))};
}

/// The keeper's environment, as `keeper_contract.hpp` describes it.
std::vector<std::string> keeper_environment(const child_spec& child) {
  std::vector<std::string> entries{keeper::grace_prefix + std::to_string(child.grace.count()),
                                   keeper::cwd_prefix + child.cwd,
                                   keeper::argument_prefix + child.command};
  if (child.spares_daemons) entries.emplace_back(keeper::spare_daemons_flag);
  if (child.terminal) entries.emplace_back(keeper::terminal_flag);
  if (child.lease >= 0) entries.emplace_back(keeper::lease_flag);
  if (const auto limit = original_descriptor_limit()) {
    entries.push_back(keeper::descriptors_prefix + std::to_string(*limit));
  }
  describe_confinement(child.confined, entries);
  for (const auto& word : child.args) entries.push_back(keeper::argument_prefix + word);
  for (const auto& [name, value] : child.environment) {
    entries.emplace_back(keeper::variable_prefix).append(name).append("=").append(value);
  }
  for (const auto& entry : entries) {
    if (entry.find('\0') != std::string::npos) {
      throw std::runtime_error("its command, arguments, folder or environment hold a NUL byte");
    }
  }
  return entries;
}

}  // namespace

spawned_keeper spawn_keeper(const std::string& keeper, const child_spec& child) {
  auto entries = keeper_environment(child);
  const auto environment = argv_of(entries);

  std::array<descriptor_pair, pair_count> pairs;
  std::vector<int> theirs;
  if (child.terminal) {
    pseudo_terminal made{*child.terminal};
    pairs[STDOUT_FILENO] = {move_above_reserved(std::move(made.master)),
                            move_above_reserved(std::move(made.slave))};
    theirs.assign(keeper::control_fd, pairs[STDOUT_FILENO].theirs.get());
  }
  for (auto number = static_cast<int>(theirs.size()); number < pair_count; ++number) {
    pairs[number] = make_pair_for(number);
    theirs.push_back(pairs[number].theirs.get());
  }
  const bool leased = child.lease >= 0;
  const unique_fd lease{leased ? fcntl(child.lease, F_DUPFD_CLOEXEC, first_free_fd) : -1};
  if (leased && !lease) fail("its lease could not be handed over", errno);
  if (leased) theirs.push_back(lease.get());

  std::string name = "troupe-keeper";
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t pid = 0;
  const auto run = [&](const std::vector<int>& descriptors) {
    pid = spawn_process({.program = keeper,
                         .arguments = arguments.data(),
                         .environment = environment.data(),
                         .descriptors = descriptors,
                         .blocks_signals = true});
  };
  if (theirs.back() < many_descriptors || !run_with_private_fd_table(theirs, run)) run(theirs);
  if (pid < 0)
    fail("Troupe's keeper program \"" + protocol::escape_line(keeper) + "\" could not be run",
         -pid);
  return {pid,
          {std::move(pairs[STDIN_FILENO].ours), std::move(pairs[STDOUT_FILENO].ours),
           std::move(pairs[STDERR_FILENO].ours)},
          std::move(pairs[keeper::control_fd].ours)};
}

}  // namespace troupe::transports
