#include "config/file/last_read.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

namespace troupe::configuration {
namespace {

/// Unset for a file that is missing or cannot be read.
using file_hash = std::optional<std::size_t>;

file_hash hash_of_file(const result<file_content>& content) {
  if (!content || content->kind == file_kind::missing) return std::nullopt;
  return std::hash<std::string>{}(content->bytes);
}

struct read_files {
  std::mutex mutex;
  std::map<std::string, file_hash> hashes;
};

/// Never destroyed, because a host's threads may still run while the program exits.
read_files& last_read() {
  static auto* const files = new read_files;
  return *files;
}

}  // namespace

result<file_content> read_config_file(const std::string& path, pipe_policy policy) {
  auto content = read_file(path, policy);
  const auto hash = hash_of_file(content);
  const std::lock_guard lock{last_read().mutex};
  last_read().hashes[path] = hash;
  return content;
}

bool has_changed_since_read(const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [](const std::string& path) {
    std::unique_lock lock{last_read().mutex};
    const auto found = last_read().hashes.find(path);
    if (found == last_read().hashes.end()) return false;
    const auto earlier = found->second;
    lock.unlock();
    return hash_of_file(read_file(path)) != earlier;
  });
}

}  // namespace troupe::configuration
