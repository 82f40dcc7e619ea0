#pragma once

#include <cstddef>

#include "transports/process/keeper_contract.hpp"

namespace troupe::keeper {

namespace contract = transports::keeper;
using report_kind = contract::report::kind;

/// A list of strings as `exec` takes it. Its memory is kept for as long as the keeper runs.
class argv_list {
 public:
  /// Exits if memory runs out.
  void push(const char* word);

  std::size_t size() const { return size_; }
  const char* operator[](std::size_t index) const { return words_[index]; }

  const char* const* begin() const { return words_; }
  const char* const* end() const { return words_ + size_; }

  /// Ends with a null pointer.
  char** data() const;

 private:
  const char** words_ = nullptr;
  std::size_t size_ = 0;
};

/// The sandbox of the library's `confinement`.
struct sandbox_spec {
  bool is_on = false;
  bool network = false;
  argv_list read;
  argv_list write;
  argv_list deny_read;
  argv_list deny_write;
  const char* cache = "";
  const char* npm_downloads = "";
  /// Empty until `prepare_sandbox` has made it.
  const char* temporary = "";

  /// Whether a path of `read` or `write` starts with `prefix`.
  bool has_path_in(const char* prefix) const;
};

/// The library's `child_spec`, as it arrives in the keeper's environment.
struct child_spec {
  long grace_ms = 0;
  /// 0 to leave the limit as it is.
  unsigned long descriptors = 0;
  bool spare_daemons = false;
  bool leased = false;
  bool has_terminal = false;
  const char* cwd = "";
  /// The values of `umask_variable` and `limits_variable`; empty to leave those as they are.
  const char* umask = "";
  const char* limits = "";
  argv_list command;
  argv_list environment;
  sandbox_spec sandbox;
  /// 0 for none.
  long memory_limit_kib = 0;

  /// The server's variable that starts with `prefix`, such as `PATH=`; else `fallback`.
  const char* variable(const char* prefix, const char* fallback) const;
  /// The server's `TMPDIR` if that can be used, else `/tmp`.
  const char* temporary_root() const;
};

/// Reads the keeper's environment. `command` is empty if that describes no child.
child_spec read_child_spec();

/// What follows `prefix` in `text`, or null if `text` does not start with it.
const char* after(const char* prefix, const char* text);

/// Tells the library, if it is still there.
void report(report_kind what, int value = 0);

}  // namespace troupe::keeper
