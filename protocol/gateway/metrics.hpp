#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace troupe::protocol {

/// Writes Prometheus's text format.
class metrics_writer {
 public:
  /// Begins a family, whose name gets the prefix `troupe_`.
  void family(std::string_view name, std::string_view type, std::string_view help);
  /// `labels` are made by `label` and joined by commas.
  void sample(std::string_view labels, std::uint64_t value, std::string_view suffix = {});
  void sample(std::string_view labels, const std::string& value, std::string_view suffix);
  void gauge(std::string_view name, std::string_view help, std::uint64_t value);

  static std::string label(std::string_view name, std::string_view value);

  const std::string& text() const { return text_; }

 private:
  std::string name_, text_;
};

/// How many calls each server and tool got, how they ended and how long they took.
class call_statistics {
 public:
  static constexpr std::size_t most_tools = 2'000;

  /// `tool` is unset for other calls than a tool's, and empty for a tool that nobody has listed.
  /// Tools past the first `most_tools` count under the empty name too.
  void count(const std::string& server, std::optional<std::string_view> tool,
             const std::string& outcome, std::chrono::microseconds took);
  void write(metrics_writer& out) const;

 private:
  static constexpr std::array<std::int64_t, 8> bucket_ms{1,     10,    100,    500,
                                                         1'000, 5'000, 30'000, 300'000};

  struct call_totals {
    std::map<std::string, std::uint64_t> outcomes;
    std::uint64_t calls = 0;
    std::chrono::microseconds total{0};

    void add(const std::string& outcome, std::chrono::microseconds took);
    void write_outcomes(metrics_writer& out, const std::string& labels) const;
    void write_sum_and_count(metrics_writer& out, const std::string& labels) const;
  };

  /// The counts of one server. `within` has one for each bucket.
  struct server_totals : call_totals {
    std::array<std::uint64_t, bucket_ms.size()> within{};
    std::map<std::string, call_totals, std::less<>> tools;
  };

  std::map<std::string, server_totals> servers_;
  std::size_t tool_count_ = 0;
};

}  // namespace troupe::protocol
