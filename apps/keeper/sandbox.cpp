// Landlock decides which files a server may open, and a seccomp filter which sockets it may make.
// Landlock does not check changes to a file's mode, owner and times, and has no exceptions within a
// folder. Read-only mounts in a namespace do both. Where the kernel gives no namespaces, the filter
// refuses those changes everywhere, and a sandbox with exceptions fails.

#include "apps/keeper/sandbox.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "apps/keeper/landlock.hpp"
#include "apps/keeper/namespaces.hpp"
#include "apps/keeper/syscall_filter.hpp"

namespace troupe::keeper {
namespace {

/// Always false.
bool report_failure(const char* step, const char* path = "") {
  const int code = errno;
  dprintf(STDERR_FILENO, "troupe-keeper: cannot %s%s\n", step, path);
  report(report_kind::sandbox_failed, code);
  return false;
}

bool make_folders(const char* path) {
  char part[PATH_MAX];
  for (const char* end = path; *end != '\0';) {
    end = strchrnul(end + 1, '/');
    std::snprintf(part, sizeof part, "%.*s", static_cast<int>(end - path), path);
    if (access(part, F_OK) != 0 && mkdir(part, S_IRWXU) != 0 && errno != EEXIST) return false;
  }
  return true;
}

bool allow_paths(const landlock_ruleset& rules, const sandbox_spec& sandbox) {
  for (const char* path : sandbox.read)
    if (!rules.allow_reading(open_place(path))) return report_failure("allow reading ", path);
  for (const char* path : sandbox.write)
    if (!rules.allow_writing(open_place(path), sandbox.network))
      return report_failure("allow writing ", path);
  for (const char* path : {sandbox.temporary, "/dev/null", "/dev/zero", "/dev/full"})
    if (!rules.allow_writing(open_place(path), false) && errno != ENOENT)
      return report_failure("allow writing ", path);
  return true;
}

/// Root could otherwise undo the mounts. Without new privileges, `exec` gives none back.
bool drop_privileges() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  const __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capset, &header, none) == 0;
}

}  // namespace

bool prepare_sandbox(child_spec& spec) {
  auto& sandbox = spec.sandbox;
  if (!make_folders(sandbox.cache)) return report_failure("create ", sandbox.cache);
  const char* parent = realpath(spec.temporary_root(), nullptr);
  char* variable = nullptr;
  if (parent == nullptr || asprintf(&variable, "TMPDIR=%s/troupe-sandbox-XXXXXX", parent) < 0 ||
      mkdtemp(std::strchr(variable, '=') + 1) == nullptr)
    return report_failure("create a folder in ", spec.temporary_root());
  sandbox.temporary = after("TMPDIR=", variable);
  argv_list environment;
  environment.push(variable);
  for (const char* pair : spec.environment)
    if (after("TMPDIR=", pair) == nullptr) environment.push(pair);
  spec.environment = environment;
  return true;
}

void remove_temporary_folder(const sandbox_spec& sandbox) {
  constexpr int open_folders = 16;
  if (*sandbox.temporary == '\0') return;
  // The server may have left folders that are read-only.
  const auto unlock = [](const char* path, const struct stat*, int type, FTW*) {
    if (type == FTW_D || type == FTW_DNR) chmod(path, S_IRWXU);
    return 0;
  };
  const auto erase = [](const char* path, const struct stat*, int, FTW*) {
    std::remove(path);
    return 0;
  };
  nftw(sandbox.temporary, unlock, open_folders, FTW_PHYS | FTW_MOUNT);
  nftw(sandbox.temporary, erase, open_folders, FTW_PHYS | FTW_MOUNT | FTW_DEPTH);
}

bool enter_sandbox(const sandbox_spec& sandbox) {
  const int abi = landlock_abi();
  if (abi < 1) {
    report(report_kind::no_landlock, errno);
    return false;
  }
  const landlock_ruleset rules{abi};
  if (!allow_paths(rules, sandbox)) return false;
  const bool has_mounts = has_namespaces();
  if (has_mounts) {
    if (!enter_namespaces() || !limit_mounts(sandbox))
      return report_failure("set up the sandbox's mounts");
  } else if (abi < abi_with_truncate) {
    report(report_kind::old_landlock, abi);
    return false;
  } else if (sandbox.deny_read.size() + sandbox.deny_write.size() > 0) {
    const auto& denied = sandbox.deny_read.size() > 0 ? sandbox.deny_read : sandbox.deny_write;
    dprintf(STDERR_FILENO, "troupe-keeper: cannot protect %s\n", denied[0]);
    report(report_kind::no_namespaces);
    return false;
  }
  if (!drop_privileges()) return report_failure("drop privileges");
  if (!rules.enforce()) return report_failure("enforce the Landlock rules");
  return filter_syscalls({sandbox.network, abi >= abi_with_unix_sockets, has_mounts}) ||
         report_failure("install the seccomp filter");
}

}  // namespace troupe::keeper
