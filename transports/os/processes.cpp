#include "transports/os/processes.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

namespace troupe::transports {
namespace {

template <class T>
auto destroy_later(T& object, int (*destroy)(T*)) {
  return std::unique_ptr<T, int (*)(T*)>{&object, destroy};
}

// The loader's name for the library may be relative to a directory that the program later leaves.
[[maybe_unused]] const std::filesystem::path& settled_on_loading = own_library_file();

}  // namespace

pid_t spawn_process(const spawn_request& request) {
  posix_spawn_file_actions_t actions;
  if (const int code = posix_spawn_file_actions_init(&actions)) return -code;
  const auto actions_guard = destroy_later(actions, posix_spawn_file_actions_destroy);
  int number = 0;
  for (const int descriptor : request.descriptors)
    if (const int code = posix_spawn_file_actions_adddup2(&actions, descriptor, number++))
      return -code;
  if (const int code = posix_spawn_file_actions_addclosefrom_np(&actions, number)) return -code;
  if (const auto& folder = request.working_dir; !folder.empty())
    if (const int code = posix_spawn_file_actions_addchdir_np(&actions, folder.c_str()))
      return -code;

  posix_spawnattr_t attributes;
  if (const int code = posix_spawnattr_init(&attributes)) return -code;
  const auto attributes_guard = destroy_later(attributes, posix_spawnattr_destroy);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  if (!request.blocks_signals) sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (request.own_session ? POSIX_SPAWN_SETSID : 0)));

  pid_t pid = 0;
  const int code = posix_spawnp(&pid, request.program.c_str(), &actions, &attributes,
                                request.arguments, request.environment);
  return code == 0 ? pid : -code;
}

std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

unique_fd open_pidfd(pid_t process) {
  return unique_fd{static_cast<int>(syscall(SYS_pidfd_open, process, 0))};
}

void signal_pidfd(int pidfd, int number) {
  syscall(SYS_pidfd_send_signal, pidfd, number, nullptr, 0);
}

siginfo_t reap_pidfd(int pidfd) {
  siginfo_t ended{};
  waitid(P_PIDFD, pidfd, &ended, WEXITED | WNOHANG);
  return ended;
}

bool is_process_exiting(pid_t process) {
  // A dying process lets go of its program before it closes its descriptors.
  const auto program = "/proc/" + std::to_string(process) + "/exe";
  char ignored = 0;
  return readlink(program.c_str(), &ignored, 1) < 0 && errno == ENOENT;
}

std::string name_of_process(pid_t process) {
  std::string name;
  std::getline(std::ifstream{"/proc/" + std::to_string(process) + "/comm"}, name);
  return name;
}

const char* signal_name(int number) {
  return sigabbrev_np(number);
}

void name_this_thread(const char* name) {
  pthread_setname_np(pthread_self(), name);
}

std::filesystem::path own_program_file() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

const std::filesystem::path& own_library_file() {
  static const std::filesystem::path file = [] {
    Dl_info symbol{};
    void* module = nullptr;
    if (dladdr1(&file, &symbol, &module, RTLD_DL_LINKMAP) == 0) return std::filesystem::path{};
    const char* name = static_cast<const link_map*>(module)->l_name;
    std::error_code unknown;
    return *name != '\0' ? std::filesystem::canonical(name, unknown) : std::filesystem::path{};
  }();
  return file;
}

}  // namespace troupe::transports
