#include "protocol/gateway/metrics.hpp"

#include <charconv>

#include "protocol/text/text.hpp"

namespace troupe::protocol {
namespace {

std::string seconds_text(std::chrono::duration<double> time) {
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), time.count(), std::chars_format::fixed).ptr};
}

}  // namespace

void metrics_writer::family(std::string_view name, std::string_view type, std::string_view help) {
  name_ = "troupe_" + std::string{name};
  text_.append("# HELP ").append(name_).append(" ").append(help);
  text_.append("\n# TYPE ").append(name_).append(" ").append(type).append("\n");
}

void metrics_writer::sample(std::string_view labels, std::uint64_t value, std::string_view suffix) {
  sample(labels, std::to_string(value), suffix);
}

void metrics_writer::sample(std::string_view labels, const std::string& value,
                            std::string_view suffix) {
  text_.append(name_).append(suffix);
  if (!labels.empty()) text_.append("{").append(labels).append("}");
  text_.append(" ").append(value).append("\n");
}

void metrics_writer::gauge(std::string_view name, std::string_view help, std::uint64_t value) {
  family(name, "gauge", help);
  sample({}, value);
}

std::string metrics_writer::label(std::string_view name, std::string_view value) {
  auto text = std::string{name} + "=\"";
  for (const char c : escape_line(value)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

void call_statistics::call_totals::add(const std::string& outcome, std::chrono::microseconds took) {
  ++outcomes[outcome];
  ++calls;
  total += took;
}

void call_statistics::call_totals::write_outcomes(metrics_writer& out,
                                                  const std::string& labels) const {
  for (const auto& [outcome, count] : outcomes)
    out.sample(labels + ',' + metrics_writer::label("outcome", outcome), count);
}

void call_statistics::call_totals::write_sum_and_count(metrics_writer& out,
                                                       const std::string& labels) const {
  out.sample(labels, seconds_text(total), "_sum");
  out.sample(labels, calls, "_count");
}

void call_statistics::count(const std::string& server, std::optional<std::string_view> tool,
                            const std::string& outcome, std::chrono::microseconds took) {
  constexpr std::size_t longest_tool_name = 256;
  auto& counted = servers_[server];
  counted.add(outcome, took);
  for (std::size_t index = 0; index < bucket_ms.size(); ++index)
    if (took <= std::chrono::milliseconds{bucket_ms[index]}) ++counted.within[index];
  if (!tool) return;
  auto found = counted.tools.find(*tool);
  if (found == counted.tools.end()) {
    const bool gets_label =
        !tool->empty() && tool->size() <= longest_tool_name && tool_count_ < most_tools;
    if (gets_label) ++tool_count_;
    found = counted.tools.try_emplace(std::string{gets_label ? *tool : ""}).first;
  }
  found->second.add(outcome, took);
}

void call_statistics::write(metrics_writer& out) const {
  const auto labels = [](const std::string& server, std::string_view name, std::string_view value) {
    return metrics_writer::label("server", server) + ',' + metrics_writer::label(name, value);
  };
  out.family("calls_total", "counter", "Calls that have ended.");
  for (const auto& [server, counted] : servers_)
    counted.write_outcomes(out, metrics_writer::label("server", server));
  out.family("call_duration_seconds", "histogram", "How long calls took.");
  for (const auto& [server, counted] : servers_) {
    for (std::size_t index = 0; index < bucket_ms.size(); ++index)
      out.sample(labels(server, "le", seconds_text(std::chrono::milliseconds{bucket_ms[index]})),
                 counted.within[index], "_bucket");
    out.sample(labels(server, "le", "+Inf"), counted.calls, "_bucket");
    counted.write_sum_and_count(out, metrics_writer::label("server", server));
  }
  out.family("tool_calls_total", "counter", "Tool calls that have ended.");
  for (const auto& [server, counted] : servers_)
    for (const auto& [tool, totals] : counted.tools)
      totals.write_outcomes(out, labels(server, "tool", tool));
  out.family("tool_call_duration_seconds", "summary", "How long tool calls took.");
  for (const auto& [server, counted] : servers_)
    for (const auto& [tool, totals] : counted.tools)
      totals.write_sum_and_count(out, labels(server, "tool", tool));
}

}  // namespace troupe::protocol
