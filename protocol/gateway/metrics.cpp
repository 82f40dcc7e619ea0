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

void call_statistics::count(const std::string& server, const std::string& outcome,
                            std::chrono::microseconds took) {
  auto& counted = servers_[server];
  ++counted.outcomes[outcome];
  ++counted.calls;
  counted.total += took;
  for (std::size_t index = 0; index < bucket_ms.size(); ++index)
    if (took <= std::chrono::milliseconds{bucket_ms[index]}) ++counted.within[index];
}

void call_statistics::write(metrics_writer& out) const {
  const auto labels = [](const std::string& server, std::string_view name, std::string_view value) {
    return metrics_writer::label("server", server) + ',' + metrics_writer::label(name, value);
  };
  out.family("calls_total", "counter", "Calls that have ended.");
  for (const auto& [server, counted] : servers_)
    for (const auto& [outcome, calls] : counted.outcomes)
      out.sample(labels(server, "outcome", outcome), calls);
  out.family("call_duration_seconds", "histogram", "How long calls took.");
  for (const auto& [server, counted] : servers_) {
    for (std::size_t index = 0; index < bucket_ms.size(); ++index)
      out.sample(labels(server, "le", seconds_text(std::chrono::milliseconds{bucket_ms[index]})),
                 counted.within[index], "_bucket");
    out.sample(labels(server, "le", "+Inf"), counted.calls, "_bucket");
    out.sample(metrics_writer::label("server", server), seconds_text(counted.total), "_sum");
    out.sample(metrics_writer::label("server", server), counted.calls, "_count");
  }
}

}  // namespace troupe::protocol
