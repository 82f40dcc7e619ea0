#include "apps/keeper/child_spec.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace troupe::keeper {
namespace {

/// Null if `pair` sets another variable.
const char* value_in(const char* pair, const char* name) {
  const char* rest = after(name, pair);
  return rest != nullptr ? after("=", rest) : nullptr;
}

void take_variable(child_spec& spec, const char* pair) {
  if (const char* mask = value_in(pair, contract::umask_variable)) {
    spec.umask = mask;
  } else if (const char* limits = value_in(pair, contract::limits_variable)) {
    spec.limits = limits;
  } else {
    spec.environment.push(pair);
  }
}

void take_sandbox_entry(sandbox_spec& sandbox, const char* entry) {
  if (std::strcmp(contract::sandbox_flag, entry) == 0) sandbox.is_on = true;
  if (std::strcmp(contract::network_flag, entry) == 0) sandbox.network = true;
  if (const char* path = after(contract::read_prefix, entry)) sandbox.read.push(path);
  if (const char* path = after(contract::write_prefix, entry)) sandbox.write.push(path);
  if (const char* path = after(contract::deny_read_prefix, entry)) sandbox.deny_read.push(path);
  if (const char* path = after(contract::deny_write_prefix, entry)) sandbox.deny_write.push(path);
  if (const char* path = after(contract::cache_prefix, entry)) sandbox.cache = path;
  if (const char* path = after(contract::npm_downloads_prefix, entry)) sandbox.npm_downloads = path;
}

}  // namespace

bool sandbox_spec::has_path_in(const char* prefix) const {
  for (const auto* list : {&read, &write})
    for (const char* path : *list)
      if (after(prefix, path) != nullptr) return true;
  return false;
}

void argv_list::push(const char* word) {
  auto* grown = static_cast<const char**>(reallocarray(words_, size_ + 2, sizeof word));
  if (grown == nullptr) _exit(EXIT_FAILURE);
  words_ = grown;
  words_[size_++] = word;
  words_[size_] = nullptr;
}

char** argv_list::data() const {
  static char* none = nullptr;
  return size_ == 0 ? &none : const_cast<char**>(words_);
}

const char* child_spec::variable(const char* prefix, const char* fallback) const {
  for (char** entry = environment.data(); *entry != nullptr; ++entry) {
    if (const char* value = after(prefix, *entry)) return value;
  }
  return fallback;
}

const char* child_spec::temporary_root() const {
  const char* folder = variable("TMPDIR=", "");
  return folder[0] == '/' && access(folder, W_OK) == 0 ? folder : "/tmp";
}

child_spec read_child_spec() {
  child_spec spec;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* grace = after(contract::grace_prefix, *entry)) {
      spec.grace_ms = std::strtol(grace, nullptr, 10);
    }
    if (const char* limit = after(contract::descriptors_prefix, *entry)) {
      spec.descriptors = std::strtoul(limit, nullptr, 10);
    }
    if (std::strcmp(contract::spare_daemons_flag, *entry) == 0) spec.spare_daemons = true;
    if (std::strcmp(contract::lease_flag, *entry) == 0) spec.leased = true;
    if (std::strcmp(contract::terminal_flag, *entry) == 0) spec.has_terminal = true;
    if (const char* cwd = after(contract::cwd_prefix, *entry)) spec.cwd = cwd;
    if (const char* word = after(contract::argument_prefix, *entry)) spec.command.push(word);
    if (const char* pair = after(contract::variable_prefix, *entry)) take_variable(spec, pair);
    if (const char* limit = after(contract::memory_limit_prefix, *entry)) {
      spec.memory_limit_kib = std::strtol(limit, nullptr, 10);
    }
    take_sandbox_entry(spec.sandbox, *entry);
  }
  return spec;
}

const char* after(const char* prefix, const char* text) {
  const auto size = std::strlen(prefix);
  return std::strncmp(text, prefix, size) == 0 ? text + size : nullptr;
}

void report(report_kind what, int value) {
  const contract::report message{what, value};
  send(contract::control_fd, &message, sizeof message, MSG_NOSIGNAL);
}

}  // namespace troupe::keeper
