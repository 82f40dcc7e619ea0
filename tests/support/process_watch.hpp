#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string_view>
#include <vector>

namespace troupe::test {

/// How long a test waits for something that should happen. Reached only when it fails.
constexpr std::chrono::seconds patience{60};

class deadline {
 public:
  explicit deadline(std::chrono::milliseconds timeout)
      : end_(std::chrono::steady_clock::now() + timeout) {}

  /// For `poll`; 0 once it has passed.
  int left_ms() const;

 private:
  std::chrono::steady_clock::time_point end_;
};

/// The children of `pid`, their children and so on, parents first. Includes zombies.
std::vector<pid_t> descendants(pid_t pid);

/// Waits until any process has ended, reaped or not. False if it has not within `timeout`.
[[nodiscard]] bool wait_gone(pid_t pid, std::chrono::milliseconds timeout = patience);

/// Waits until `file` contains `text`, `count` times. Its folder must exist. False if it does not
/// within `timeout`.
[[nodiscard]] bool wait_for_text(const std::filesystem::path& file, std::string_view text,
                                 std::size_t count = 1,
                                 std::chrono::milliseconds timeout = patience);

}  // namespace troupe::test
