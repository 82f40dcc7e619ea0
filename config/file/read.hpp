#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <troupe/result.hpp>

namespace troupe::configuration {

constexpr std::size_t max_file_bytes = std::size_t{64} << 20;

enum class file_kind : std::uint8_t { missing, regular, stream };

/// Reading a pipe or a device can block, so only a file that the user named may be one.
enum class pipe_policy : std::uint8_t { refuse, accept };

struct file_content {
  file_kind kind = file_kind::missing;
  std::string bytes;
};

/// Reads at most `max_file_bytes`. That there is no such file is not a failure.
result<file_content> read_file(const std::string& path, pipe_policy policy = pipe_policy::refuse);

}  // namespace troupe::configuration
