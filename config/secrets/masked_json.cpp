#include "config/secrets/masked_json.hpp"

#include "config/secrets/credentials.hpp"
#include "config/secrets/redact.hpp"
#include "protocol/json/array.hpp"

namespace troupe::configuration {
namespace {

using protocol::json_view;

std::string masked_value(std::string_view name, json_view value,
                         const std::vector<std::string>& secrets);

/// Many tools return JSON as text, whose members have names to go by.
std::string masked_text(std::string_view name, const std::string& text,
                        const std::vector<std::string>& secrets) {
  if (text.starts_with('{') || text.starts_with('['))
    if (const auto inner = json_text::parse(text)) {
      auto masked = masked_value(name, *inner, secrets);
      return masked.find("***") != std::string::npos ? masked : text;
    }
  if (holds_credential(name, text)) return "***";
  auto hidden = secrets;
  // Each costs a pass over the text.
  constexpr std::size_t most_parts = 256;
  const auto parts = find_credentials(text);
  if (parts.size() > most_parts) return "***";
  hidden.insert(hidden.end(), parts.begin(), parts.end());
  return redact(text, hidden);
}

std::string masked_value(std::string_view name, json_view value,
                         const std::vector<std::string>& secrets) {
  if (value.is_array())
    return protocol::array_of(value.elements(), [&](const protocol::json_child& element) {
      return masked_value(name, element.value, secrets);
    });
  if (value.is_object()) {
    protocol::object_writer out;
    for (const auto& member : value.members()) {
      const auto key = member.key.string().value_or("");
      out.raw(redact(key, secrets), masked_value(key, member.value, secrets));
    }
    return out.str();
  }
  if (const auto text = value.string())
    return protocol::json_string(masked_text(name, *text, secrets));
  const bool is_secret = value.number() && (holds_credential(name, value.text()) ||
                                            redact(value.text(), secrets) != value.text());
  return is_secret ? R"("***")" : std::string{value.text()};
}

}  // namespace

std::string masked_json(json_view value, const std::vector<std::string>& secrets) {
  return masked_value({}, value, secrets);
}

}  // namespace troupe::configuration
