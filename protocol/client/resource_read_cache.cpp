#include "protocol/client/resource_read_cache.hpp"

#include <algorithm>

namespace troupe::protocol {

time_point fresh_until(json_view result, time_point now) {
  const std::chrono::milliseconds lifetime{result["ttlMs"].integer().value_or(0)};
  return lifetime.count() > 0 ? expiry(now, lifetime) : now;
}

std::optional<json_text> resource_read_cache::find(std::string_view params, time_point now) const {
  const auto found = results_.find(params);
  if (found == results_.end() || found->second.until <= now) return std::nullopt;
  return found->second.result;
}

void resource_read_cache::keep(std::string_view params, const json_text& result,
                               std::uint64_t epoch, time_point now) {
  constexpr std::size_t most_results = 32;
  constexpr std::size_t largest = std::size_t{256} << 10;
  if (epoch != epoch_ || params.size() + result.text().size() > largest) return;
  const auto until = fresh_until(result, now);
  if (until <= now) return;
  if (results_.size() == most_results)
    results_.erase(
        std::ranges::min_element(results_, {}, [](const auto& item) { return item.second.until; }));
  results_.insert_or_assign(std::string{params}, kept{result, until});
}

void resource_read_cache::clear() {
  ++epoch_;
  results_.clear();
}

}  // namespace troupe::protocol
