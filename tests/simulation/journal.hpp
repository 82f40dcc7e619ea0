#pragma once

#include <cstdint>
#include <iomanip>
#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

#include <troupe/settings.hpp>

namespace troupe::simulation {

/// How often each thing happened, by `group: thing`.
using totals = std::map<std::string, std::uint64_t, std::less<>>;

/// One run's trace, its part of the totals, and the first invariant that it broke.
class journal {
 public:
  /// `trace` may be null, which changes nothing about the run.
  journal(totals& counts, std::ostream* trace) : counts_(counts), trace_(trace) {}

  /// The virtual clock.
  milliseconds now{0};

  bool is_tracing() const { return trace_ != nullptr; }

  template <class... Parts>
  void note(const Parts&... parts) {
    if (trace_ != nullptr)
      ((*trace_ << std::setw(9) << now.count() << "  ") << ... << parts) << '\n';
  }

  void add(std::string_view what, std::uint64_t amount = 1) {
    const auto found = counts_.find(what);
    (found != counts_.end() ? found->second : counts_[std::string{what}]) += amount;
  }

  template <class... Parts>
  void count(std::string_view what, const Parts&... details) {
    add(what);
    note(what, ' ', details...);
  }

  /// Does not throw, since an actor may be calling and would take that for its own failure.
  template <class... Parts>
  void require(bool holds, const Parts&... otherwise) {
    if (holds || has_failed()) return;
    std::ostringstream text;
    (text << ... << otherwise);
    failure_ = text.str();
    note("BROKEN: ", failure_);
    trace_ = nullptr;
  }

  bool has_failed() const { return !failure_.empty(); }
  const std::string& failure() const { return failure_; }

 private:
  totals& counts_;
  std::ostream* trace_;
  std::string failure_;
};

}  // namespace troupe::simulation
