#pragma once

#include <string>

#include <troupe/result.hpp>

namespace troupe::cli {

/// A new folder in the temporary directory that only this user can open. It is made when first
/// needed, and removed with this object unless it is kept.
class private_temp_folder {
 public:
  private_temp_folder() = default;
  ~private_temp_folder();
  private_temp_folder(const private_temp_folder&) = delete;
  private_temp_folder& operator=(const private_temp_folder&) = delete;

  result<std::string> path();
  void keep() { path_.clear(); }

 private:
  std::string path_;
};

}  // namespace troupe::cli
