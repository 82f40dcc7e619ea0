#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/json/view.hpp"
#include "protocol/time.hpp"

namespace troupe::protocol {

/// When the lifetime of a modern result that arrives now runs out.
time_point fresh_until(json_view result, time_point now);

/// A few results of `resources/read`, for as long as their server allows. It belongs to one set of
/// credentials, so private results are safe in it.
class resource_read_cache {
 public:
  std::optional<json_text> find(std::string_view params, time_point now) const;

  /// Changes with `clear`, so that a read that was under way is not kept.
  std::uint64_t epoch() const { return epoch_; }
  void keep(std::string_view params, const json_text& result, std::uint64_t epoch, time_point now);
  void clear();

 private:
  struct kept {
    json_text result;
    time_point until;
  };

  std::map<std::string, kept, std::less<>> results_;
  std::uint64_t epoch_ = 0;
};

}  // namespace troupe::protocol
