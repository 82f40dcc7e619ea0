#pragma once

#include <string>
#include <string_view>

#include "tests/support/process.hpp"

namespace troupe::test {

/// A program on a pseudo-terminal of 80 columns, with only the command's own environment. It is
/// killed with this object. A wait that is in vain throws, with the output so far.
class terminal {
 public:
  explicit terminal(const command& what);
  ~terminal();
  terminal(const terminal&) = delete;
  terminal& operator=(const terminal&) = delete;

  pid_t pid() const { return pid_; }

  void type(std::string_view keys) const;

  /// Waits for `text` after what earlier waits have passed, and returns what came before it.
  std::string await(std::string_view text);

  /// As closing the window does.
  void hang_up();

  /// Waits for the end, and returns the exit status.
  int finish();

  const std::string& output() const { return output_; }

 private:
  bool read_more(const deadline& limit);

  pid_t pid_ = 0;
  int fd_ = -1;
  std::string output_;
  std::size_t passed_ = 0;
};

}  // namespace troupe::test
