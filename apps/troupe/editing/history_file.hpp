#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <troupe/result.hpp>

namespace troupe::cli {

/// The shell's lines, one to a line, in a file that only its owner can read. Lines are appended
/// as they are typed, so shells that run at once, or are killed, lose none.
class history_file {
 public:
  static constexpr std::size_t capacity = 1000;

  explicit history_file(std::filesystem::path path) : path_(std::move(path)) {}

  /// The newest lines, oldest first. Shortens a file that has grown to twice the capacity.
  std::vector<std::string> load() const;

  result<void> append(const std::string& line) const;

 private:
  std::filesystem::path path_;
};

}  // namespace troupe::cli
