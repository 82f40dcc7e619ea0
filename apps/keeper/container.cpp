#include "apps/keeper/container.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "apps/keeper/launch.hpp"

namespace troupe::keeper {
namespace {

constexpr std::size_t max_id_size = 128;

bool is_one_of(const char* word, std::initializer_list<const char*> choices) {
  for (const char* choice : choices) {
    if (std::strcmp(word, choice) == 0) return true;
  }
  return false;
}

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

/// The index of the program's name, which may follow `env` and its assignments.
std::size_t skip_env(const argv_list& words) {
  if (!is_one_of(file_name(words[0]), {"env"})) return 0;
  std::size_t at = 1;
  while (at < words.size() && words[at][0] != '-' && std::strchr(words[at], '=') != nullptr) ++at;
  return at;
}

/// Whether an option of either engine, global or of `run`, takes the next word as its value.
bool takes_next_word(const char* option, bool is_global) {
  if (option[1] != '-') {
    // In `-ite`, the letters before the last are switches; in `-eNAME`, the value is attached.
    const char* rest = option + 1 + std::strspn(option + 1, is_global ? "Dr" : "diPqt");
    return std::strlen(rest) == 1;
  }
  return std::strchr(option, '=') == nullptr && !is_one_of(option + 2, {"debug",
                                                                        "detach",
                                                                        "disable-content-trust",
                                                                        "env-host",
                                                                        "http-proxy",
                                                                        "init",
                                                                        "interactive",
                                                                        "no-healthcheck",
                                                                        "no-hostname",
                                                                        "no-hosts",
                                                                        "noout",
                                                                        "oom-kill-disable",
                                                                        "passwd",
                                                                        "privileged",
                                                                        "publish-all",
                                                                        "quiet",
                                                                        "read-only",
                                                                        "read-only-tmpfs",
                                                                        "remote",
                                                                        "replace",
                                                                        "rm",
                                                                        "rmi",
                                                                        "rootfs",
                                                                        "sig-proxy",
                                                                        "syslog",
                                                                        "tls",
                                                                        "tls-verify",
                                                                        "tlsverify",
                                                                        "transient-store",
                                                                        "tty",
                                                                        "unsetenv-all",
                                                                        "use-api-socket"});
}

/// The index of the first word from `at` on that is not an option. Notes a `--cidfile`.
std::size_t skip_options(const argv_list& words, std::size_t at, bool is_global,
                         const char*& id_file) {
  while (at < words.size() && words[at][0] == '-' && !is_one_of(words[at], {"--"})) {
    if (const char* file = after("--cidfile=", words[at])) id_file = file;
    if (is_one_of(words[at], {"--cidfile"})) id_file = words[at + 1];
    at += takes_next_word(words[at], is_global) ? 2 : 1;
  }
  return at;
}

/// False if there is no id yet, or the file is another user's.
bool read_id(const char* path, char (&id)[max_id_size]) {
  const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return false;
  struct stat found {};
  const bool trusted = fstat(file, &found) == 0 && (found.st_uid == geteuid() || found.st_uid == 0);
  const auto size = trusted ? read(file, id, sizeof id - 1) : 0;
  close(file);
  id[size > 0 ? size : 0] = '\0';
  id[std::strspn(id, "0123456789abcdef")] = '\0';
  return id[0] != '\0';
}

}  // namespace

oci_container::oci_container(const child_spec& spec) : spec_(spec), command_(spec.command) {
  const auto& words = spec.command;
  const auto engine = skip_env(words);
  if (engine == words.size() || !is_one_of(file_name(words[engine]), {"docker", "podman"})) return;
  const char* id_file = nullptr;
  auto run = engine_words_ = skip_options(words, engine + 1, true, id_file);
  if (run < words.size() && is_one_of(words[run], {"container"})) ++run;
  if (run >= words.size() || !is_one_of(words[run], {"run"})) return;
  is_wanted_ = true;
  skip_options(words, run + 1, false, id_file);
  if (id_file == nullptr) {
    use_own_id_file(run);
  } else {
    use_given_id_file(id_file);
  }
}

void oci_container::use_own_id_file(std::size_t run) {
  // Not in a new folder, which an engine with a private /tmp, such as a snap, would not find.
  const char* folder = spec_.temporary_root();
  unsigned long long token = 0;
  if (access(folder, W_OK) != 0 || getrandom(&token, sizeof token, 0) < 0) return;
  std::snprintf(id_file_, sizeof id_file_, "%s/troupe-%016llx.cid", folder, token);
  command_ = {};
  for (std::size_t at = 0; at < spec_.command.size(); ++at) {
    command_.push(spec_.command[at]);
    if (at != run) continue;
    command_.push("--cidfile");
    command_.push(id_file_);
  }
}

void oci_container::use_given_id_file(const char* file) {
  const bool relative = file[0] != '/' && spec_.cwd[0] != '\0';
  std::snprintf(id_file_, sizeof id_file_, "%s%s%s", relative ? spec_.cwd : "", relative ? "/" : "",
                file);
  // The engine will refuse to run, and the id in there is somebody else's.
  if (access(id_file_, F_OK) == 0) id_file_[0] = '\0';
}

void oci_container::stop(descendants& children, long grace_ms) {
  char id[max_id_size];
  if (id_file_[0] == '\0' || !read_id(id_file_, id)) return;
  // Also a file that the user named: left there, it would make the next start fail.
  unlink(id_file_);
  id_file_[0] = '\0';

  const long seconds = (grace_ms + 999) / 1000;
  char timeout[24];
  std::snprintf(timeout, sizeof timeout, "%ld", seconds);
  argv_list command;
  for (std::size_t at = 0; at < engine_words_; ++at) command.push(spec_.command[at]);
  for (const char* word : std::initializer_list<const char*>{"stop", "-t", timeout, id}) {
    command.push(word);
  }
  const pid_t engine = launch(spec_, command, false);
  if (engine > 0) children.wait(seconds * 1000 + contract::container_stop_timeout_ms, engine);
}

}  // namespace troupe::keeper
