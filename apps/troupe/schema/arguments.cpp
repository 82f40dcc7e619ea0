#include "apps/troupe/schema/arguments.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "apps/troupe/syntax/command.hpp"
#include "apps/troupe/terminal/style.hpp"
#include "protocol/json/writer.hpp"
#include "protocol/text/text.hpp"

namespace troupe::cli {
namespace {

using protocol::json_view;

result<std::string> read_file(const std::string& path) {
  const auto most = limits{}.message_bytes;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  int failure = fd < 0 ? errno : 0;
  std::string content;
  std::array<char, 65536> chunk{};
  while (failure == 0 && content.size() <= most) {
    const auto count = read(fd, chunk.data(), chunk.size());
    if (count < 0) failure = errno;
    if (count <= 0) break;
    content.append(chunk.data(), count);
  }
  if (fd >= 0) close(fd);
  if (failure != 0)
    return usage_error("cannot read " + in_quotes(path) + ": " + std::strerror(failure) +
                       (failure == ENOENT ? " (write @@ for a value that starts with @)" : ""));
  if (content.size() > most)
    return error{.code = errc::limit,
                 .message = in_quotes(path) + " is larger than " + protocol::describe_bytes(most)};
  return content;
}

error about(const std::string& subject, error failure) {
  failure.message = subject + ": " + failure.message;
  return failure;
}

result<assignment> read_value(std::string key, const std::string& text) {
  const bool from_file = text.starts_with('@') && !text.starts_with("@@");
  const auto rest = text.substr(text.starts_with('@') ? 1 : 0);
  auto value = from_file ? read_file(rest) : rest;
  if (!value) return value.error();
  auto repaired = *value;
  protocol::repair_utf8(repaired);
  if (repaired != *value) return usage_error("the value is not UTF-8 text");
  return assignment{std::move(key), std::move(*value), from_file};
}

bool has_type(json_view value, std::string_view type) {
  if (type == "object") return value.is_object();
  if (type == "array") return value.is_array();
  if (type == "null") return value.is_null();
  if (type == "boolean") return value.boolean().has_value();
  const bool numeric = value.text().find_first_of("-0123456789") == 0;
  if (type == "number" || !numeric) return type == "number" && numeric;
  if (type != "integer") return false;
  if (value.text().find_first_of(".eE") == std::string_view::npos) return true;
  const auto number = value.number();
  return number && std::trunc(*number) == *number;
}

bool assigns(const std::vector<assignment>& assignments, std::string_view key) {
  return std::any_of(assignments.begin(), assignments.end(),
                     [&](const assignment& each) { return each.key == key; });
}

/// The schema of an argument. A name that the tool does not list passes only if the tool allows
/// it and it does not look like a misspelling of one that is still unset.
result<json_view> schema_for(const std::string& key, const written_arguments& written,
                             const input_schema& schema) {
  if (const auto* known = schema.find(key)) return known->schema;
  std::vector<std::string> unset;
  for (const auto& each : schema.properties())
    if (!assigns(written.assignments, each.name)) unset.push_back(each.name);
  const auto advice = protocol::suggestion(key, unset);
  const auto others = schema.others();
  if (others.text() == "false" || (others.empty() && !advice.empty()))
    return usage_error("unknown argument " + in_quotes(key) + advice);
  return others;
}

}  // namespace

result<written_arguments> read_arguments(const std::optional<std::string>& object,
                                         const std::vector<std::string>& words) {
  written_arguments written;
  if (object) {
    const auto text = read_value({}, *object);
    const auto parsed = text ? json_text::parse(text->value) : text.error();
    if (!parsed) return about("--args", parsed.error());
    if (!json_view{*parsed}.is_object()) return usage_error("--args takes a JSON object");
    written.object = *parsed;
  }
  for (const auto& word : words) {
    const auto equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      return usage_error("arguments are written key=value, not " + in_quotes(word));
    const auto key = word.substr(0, equals);
    if (assigns(written.assignments, key))
      return usage_error("argument " + in_quotes(key) + " is given twice");
    auto read = read_value(key, word.substr(equals + 1));
    if (!read) return about("argument " + in_quotes(key), read.error());
    written.assignments.push_back(std::move(*read));
  }
  return written;
}

result<std::string> typed_value(const assignment& given, json_view wanted,
                                const input_schema& schema) {
  const auto choices = schema.alternatives(wanted);
  const bool takes_text = std::any_of(
      choices.begin(), choices.end(),
      [](const schema_alternative& each) { return each.type == "string" || each.is_any(); });
  if (takes_text && given.from_file) return protocol::json_string(given.value);

  const auto parsed = json_text::parse(given.value);
  std::vector<std::string> literals;
  for (const auto& each : choices) {
    if (!each.literal.empty()) {
      if (literals.emplace_back(spelling(each.literal)) == given.value)
        return std::string{each.literal.text()};
    } else if (parsed && (each.is_any() || has_type(*parsed, each.type))) {
      return std::string{parsed->text()};
    }
  }
  if (takes_text) return protocol::json_string(given.value);

  const auto type = protocol::escape_line(schema.type_name(wanted));
  const bool compound = std::any_of(
      choices.begin(), choices.end(),
      [](const schema_alternative& each) { return each.type == "array" || each.type == "object"; });
  return usage_error("argument " + in_quotes(given.key) + " takes " + type +
                     (compound ? " as JSON" : "") + ", not " + in_quotes(fit(given.value, 60)) +
                     protocol::suggestion(given.value, literals));
}

result<json_text> type_arguments(const written_arguments& written, const input_schema& schema) {
  if (written.assignments.empty() && !written.object.empty()) return written.object;

  std::vector<std::pair<std::string, std::string>> members;
  for (const auto& [key, value] : json_view{written.object}.members())
    members.emplace_back(key.string().value_or(""), value.text());
  for (const auto& given : written.assignments) {
    const auto wanted = schema_for(given.key, written, schema);
    const auto value = wanted ? typed_value(given, *wanted, schema) : wanted.error();
    if (!value) return value.error();
    if (json_view{written.object}[given.key].empty()) members.emplace_back(given.key, "");
    for (auto& member : members)
      if (member.first == given.key) member.second = *value;
  }
  for (const auto& each : schema.properties())
    if (each.required && written.object.empty() && !assigns(written.assignments, each.name))
      return usage_error("argument " + in_quotes(each.name) + " is missing");

  protocol::object_writer object;
  for (const auto& [key, value] : members) object.raw(key, value);
  return object.finish();
}

}  // namespace troupe::cli
