#pragma once

#include <cstddef>
#include <cstdint>

/// What the library and `troupe-keeper` agree on. Needs nothing but libc.
///
/// The keeper starts as a session leader, with the server's pipes as descriptors 0 to 2. The
/// prefixed entries of its environment describe the child. So the server's variables, such as
/// `LD_PRELOAD`, do not act on the keeper, and whoever kills the server by its command line does
/// not hit the keeper too.
namespace troupe::transports::keeper {

/// A `SOCK_SEQPACKET` socket. Reports go to the library; end of input means "stop the server".
constexpr int control_fd = 3;

/// Only with `lease_flag`: once it is readable, the server is stopped.
constexpr int lease_fd = 4;
constexpr const char* lease_flag = "TROUPE_LEASE=1";

constexpr const char* grace_prefix = "TROUPE_GRACE_MS=";
constexpr const char* cwd_prefix = "TROUPE_CWD=";
/// The soft limit on descriptors, if the host has raised its own.
constexpr const char* descriptors_prefix = "TROUPE_DESCRIPTORS=";
/// If the program ends by itself, only its process group is stopped.
constexpr const char* spare_daemons_flag = "TROUPE_SPARE_DAEMONS=1";
/// The program leads a session of its own, whose controlling terminal is descriptor 0.
constexpr const char* terminal_flag = "TROUPE_TERMINAL=1";
/// One for each word of the command line, and for each `NAME=value` of the server, in order.
constexpr const char* argument_prefix = "TROUPE_ARG=";
constexpr const char* variable_prefix = "TROUPE_ENV=";

/// The child runs in a sandbox. It has no network without `network_flag`.
constexpr const char* sandbox_flag = "TROUPE_SANDBOX=1";
constexpr const char* network_flag = "TROUPE_NETWORK=1";
/// One for each path of the sandbox, in order. `protocol::confinement` has their meanings.
constexpr const char* read_prefix = "TROUPE_READ=";
constexpr const char* write_prefix = "TROUPE_WRITE=";
constexpr const char* deny_read_prefix = "TROUPE_DENY_READ=";
constexpr const char* deny_write_prefix = "TROUPE_DENY_WRITE=";
constexpr std::size_t max_written_paths = 256;
constexpr const char* cache_prefix = "TROUPE_CACHE=";
constexpr const char* npm_downloads_prefix = "TROUPE_NPM_DOWNLOADS=";
constexpr const char* memory_limit_prefix = "TROUPE_MEMORY_KIB=";

/// Two of those variables are not passed on. They describe the process that the server runs for,
/// and travel with its environment, so that a server in the daemon gets its client's attributes.
/// The first is octal. The second is a row of `KEY=VALUE`, each followed by a space: `nice`,
/// `policy`, `io` and `oom` are numbers, each `cpus` is `FIRST-LAST`, and each `rlimit` is
/// `RESOURCE:SOFT:HARD`.
constexpr const char* umask_variable = "TROUPE_UMASK";
constexpr const char* limits_variable = "TROUPE_LIMITS";

/// A process of another user, or one stuck in the kernel, must not keep the host waiting for ever.
constexpr long kill_timeout_ms = 5000;
/// How long `docker stop` may take beyond the container's grace.
constexpr long container_stop_timeout_ms = 5000;

/// One message from the keeper on the control socket.
struct report {
  enum class kind : std::int32_t {
    forked,           ///< `value` is the server's process id, which is also its group's.
    exited,           ///< `value` is its wait status.
    fork_failed,      ///< `value` is `errno`.
    chdir_failed,     ///< `value` is `errno`.
    exec_failed,      ///< `value` is `errno`.
    not_found,        ///< No file has the command's name.
    not_executable,   ///< Only a folder or a file without permission has it.
    finished,         ///< No descendant is left, other than spared daemons.
    out_of_memory,    ///< The server was killed. `value` is its limit in KiB.
    no_landlock,      ///< `value` is `errno`.
    old_landlock,     ///< Its ABI, in `value`, needs user namespaces, and there are none.
    no_namespaces,    ///< The sandbox's exceptions need them.
    sandbox_failed,   ///< `value` is `errno`, and stderr names the step.
    no_process_list,  ///< The kernel does not list children, so their memory cannot be measured.
    in_container,     ///< A container engine would start the server beyond the keeper's limits.
  };

  kind what;
  std::int32_t value;
};

}  // namespace troupe::transports::keeper
