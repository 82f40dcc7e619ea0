// The one unit that includes toml++.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <toml++/toml.h>

#include "config/file/descriptor.hpp"
#include "config/file/document.hpp"
#include "protocol/json/writer.hpp"

namespace troupe::configuration {
namespace {

/// No field of a server lies deeper.
constexpr std::size_t deepest_translated = 16;
/// toml++ recurses for each part of a dotted key, and sets no limit on their number.
constexpr std::size_t most_dots_in_a_line = 2'000;

/// Writes TOML values as JSON, and notes where each came from.
class toml_to_json {
 public:
  explicit toml_to_json(const toml::table& root) {
    marks.push_back({0, 1, 1});
    json = '{';
    // Codex's servers and Gemini CLI's policies.
    for (const auto* key : {"mcp_servers", "rule"}) {
      const auto found = root.find(key);
      if (found == root.end()) continue;
      if (json.back() != '{') json += ',';
      add_member(found->first, found->second, 0);
    }
    json += '}';
  }

  std::string json;
  std::vector<source_mark> marks;

 private:
  void mark(const toml::source_region& region) {
    marks.push_back({json.size(), std::max<std::size_t>(region.begin.line, 1),
                     std::max<std::size_t>(region.begin.column, 1)});
  }

  void add_member(const toml::key& key, const toml::node& value, std::size_t depth) {
    mark(key.source());
    protocol::append_json_string(json, key.str());
    json += ':';
    add_value(value, depth);
  }

  void add_table(const toml::table& table, std::size_t depth) {
    std::vector<std::pair<const toml::key*, const toml::node*>> members;
    members.reserve(table.size());
    for (const auto& [key, value] : table) members.emplace_back(&key, &value);
    std::ranges::stable_sort(members, [](const auto& one, const auto& other) {
      return one.first->source().begin < other.first->source().begin;
    });
    json += '{';
    for (const auto& [key, value] : members) {
      if (json.back() != '{') json += ',';
      add_member(*key, *value, depth + 1);
    }
    json += '}';
  }

  void add_array(const toml::array& array, std::size_t depth) {
    json += '[';
    for (const auto& element : array) {
      if (json.back() != '[') json += ',';
      add_value(element, depth + 1);
    }
    json += ']';
  }

  void add_value(const toml::node& value, std::size_t depth) {
    mark(value.source());
    if (const auto* text = value.as_string()) {
      protocol::append_json_string(json, text->get());
    } else if (const auto* flag = value.as_boolean()) {
      json += flag->get() ? "true" : "false";
    } else if (const auto* whole = value.as_integer()) {
      json += std::to_string(whole->get());
    } else if (const auto* real = value.as_floating_point(); real && std::isfinite(real->get())) {
      std::array<char, 32> digits{};
      json.append(digits.data(), std::to_chars(digits.begin(), digits.end(), real->get()).ptr);
    } else if (const auto* table = value.as_table(); table && depth < deepest_translated) {
      add_table(*table, depth);
    } else if (const auto* array = value.as_array(); array && depth < deepest_translated) {
      add_array(*array, depth);
    } else {
      // No field takes this, so each that has it is reported.
      json += "[[]]";
    }
  }
};

/// What toml++ says, up to where it begins to quote the file, which may hold secrets.
std::string without_quotation(std::string_view description) {
  description = description.substr(0, description.find(", saw "));
  if (description.find(": expected ") == std::string_view::npos)
    description = description.substr(0, description.find(" '"));
  return protocol::escape_line(description);
}

}  // namespace

result<document> document::parse_toml(std::string bytes, std::string path) {
  auto decoded = decode(std::move(bytes), path);
  if (!decoded) return decoded.error();
  document file;
  file.path_ = std::move(path);
  file.source_ = std::move(*decoded);

  file.line_starts_.push_back(0);
  for (std::size_t at = 0, dots = 0; at < file.text().size(); ++at) {
    if (file.text()[at] == '.' && ++dots > most_dots_in_a_line)
      return file_error(
          file.path_ + ':' + std::to_string(file.line_starts_.size()),
          "a line has more dots than the limit of " + std::to_string(most_dots_in_a_line));
    if (file.text()[at] != '\n') continue;
    file.line_starts_.push_back(at + 1);
    dots = 0;
  }
  try {
    toml_to_json translated{toml::parse(file.text())};
    file.strict_ = std::move(translated.json);
    file.marks_ = std::move(translated.marks);
  } catch (const toml::parse_error& failure) {
    const auto& at = failure.source().begin;
    return file_error(file.path_ + ':' + std::to_string(at.line) + ':' + std::to_string(at.column),
                      "is not valid TOML: " + without_quotation(failure.description()));
  }
  return file;
}

}  // namespace troupe::configuration
