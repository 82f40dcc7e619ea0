#pragma once

#include <string>

#include <troupe/result.hpp>

namespace troupe {

/// Storage of the host's own, such as a keychain: see `host_options::token_store` and `tool_cache`.
///
/// A key is a line of ASCII that holds no secret, and a value is JSON and never empty. The members
/// are called on the runtime's threads, also with an `executor`, and on several at once. They may
/// block, but must not wait for the host. An exception counts as a failure.
class key_value_store {
 public:
  virtual ~key_value_store() = default;

  /// Gives an empty string if nothing is stored under `key`.
  virtual result<std::string> get(const std::string& key) = 0;
  virtual result<void> set(const std::string& key, const std::string& value) = 0;
  /// Succeeds if nothing is stored under `key`.
  virtual result<void> erase(const std::string& key) = 0;
};

}  // namespace troupe
