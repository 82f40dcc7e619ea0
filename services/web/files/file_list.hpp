#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace troupe::web {

/// A project's regular files that are not ignored, relative to it and sorted. No link is followed,
/// and the list ends after 500,000. Blocks.
std::vector<std::string> list_project_files(const std::string& project);

/// Keeps the last project's list for 20 times as long as it took, as a search asks with each key.
/// Thread-safe.
class file_list_cache {
 public:
  std::shared_ptr<const std::vector<std::string>> of(const std::string& project);

 private:
  std::mutex mutex_;
  std::string project_;
  std::chrono::steady_clock::time_point expires_;
  std::shared_ptr<const std::vector<std::string>> paths_;
};

}  // namespace troupe::web
