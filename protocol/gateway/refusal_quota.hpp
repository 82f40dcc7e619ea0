#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace troupe::protocol {

/// Which refused requests of one period get an audit record. Anybody can cause a refusal, so those
/// without a token share one quota, of which each address gets a part. They cannot use up that of a
/// client with a token.
class refusal_quota {
 public:
  static constexpr std::size_t for_a_client = 60, for_an_address = 20, without_a_token = 100;

  /// `client` is empty if the request had no valid token.
  bool admit(const std::string& client, const std::string& address);
  /// Begins the next period, and gives how many were not admitted in this one.
  std::size_t reset();

 private:
  std::map<std::string, std::size_t> by_client_, by_address_;
  std::size_t anonymous_ = 0, skipped_ = 0;
};

}  // namespace troupe::protocol
