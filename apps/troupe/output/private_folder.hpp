#pragma once

#include <string>

#include <troupe/result.hpp>

namespace troupe::cli {

/// A new folder in the temporary directory that only this user can open. It is made when first
/// needed, and removed with this object unless it is kept.
class private_folder {
 public:
  private_folder() = default;
  ~private_folder();
  private_folder(const private_folder&) = delete;
  private_folder& operator=(const private_folder&) = delete;

  result<std::string> path();
  void keep() { path_.clear(); }

 private:
  std::string path_;
};

}  // namespace troupe::cli
