#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <troupe/config.hpp>

#include "config/file/document.hpp"

namespace troupe::configuration {

/// Keeps every sum of a duration and a clock's time far from overflowing.
constexpr milliseconds max_duration = std::chrono::days{365};

/// A value in a document. It knows its file, line and name, for errors and warnings. No
/// message quotes a value, since any may be a secret.
class field {
 public:
  /// Starts at `value`, which has no name. `problem` receives the first failure.
  field(const document& file, std::string& problem, std::vector<std::string>& warnings,
        protocol::json_view value);

  /// The same field, but its failures go to another `problem`.
  field reporting_to(std::string& problem) const;

  const std::string& key() const { return key_; }
  protocol::json_view value() const { return value_; }
  const document& file() const { return *file_; }

  /// `what`, after this field's file, line and name.
  std::string message(std::string_view what) const;
  void fail(std::string_view what) const;
  void warn(std::string_view what) const;
  /// Fails instead if the field seems meant to restrict something.
  void warn_unknown(const std::vector<std::string>& known) const;

  /// In order. Of several with one key the last stays, with a warning.
  std::vector<field> members() const;
  /// The last member with that key, or else this field.
  field member_or_self(std::string_view key) const;

  /// The last member with that key, unless there is none or it is `null`.
  std::optional<field> find(std::string_view key) const;

  /// Each fails, and leaves `out` alone, if the value does not fit.
  void read(bool& out) const;
  void read(std::string& out) const;
  void read(milliseconds& out) const;
  void read(std::size_t& out) const;
  /// Numbers and booleans are taken as written, and `null` is left out.
  void read(string_map& out) const;
  /// Reads a number of seconds, which may have a fraction.
  void read_seconds(std::optional<milliseconds>& out) const;
  /// Like `read`, but also takes a number or a boolean as written.
  void read_scalar(std::string& out) const;

  template <class T>
  void read(std::optional<T>& out) const {
    read(out.emplace());
  }

  template <class T>
  void read(std::vector<T>& out) const {
    out.clear();
    for (const auto& element : elements()) element.read(out.emplace_back());
  }

  std::vector<field> elements() const;

 private:
  field child(const protocol::json_child& member) const;
  std::optional<double> whole_number(double least, double most) const;

  const document* file_;
  std::string* problem_;
  std::vector<std::string>* warnings_;
  std::string key_;
  /// Such as `mcpServers.files.args[1]`.
  std::string name_;
  protocol::json_view value_;
  std::size_t offset_ = 0;
};

/// One row of a format's table of fields.
template <class Target>
struct field_rule {
  std::string_view key;
  void (*read)(const field&, Target&);
};

template <class Target>
using field_table = std::span<const field_rule<Target>>;

/// Readers for a table's rows. The first stores the value in a data member, the second ignores it,
/// and the third ignores it with a warning.
template <auto Member>
constexpr auto into = [](const field& source, auto& target) { source.read(target.*Member); };
constexpr auto annotation = [](const field&, auto&) {};
constexpr auto unsupported = [](const field& source, auto&) {
  source.warn("is not supported by this version of Troupe and has no effect");
};

template <class Target>
std::vector<std::string> keys_of(field_table<Target> table) {
  std::vector<std::string> keys;
  for (const auto& rule : table) keys.emplace_back(rule.key);
  return keys;
}

/// Reads `member` by its row. A `null` counts as absent.
template <class Target>
void read_member(const field& member, field_table<Target> table, Target& target) {
  const auto rule = std::ranges::find(table, member.key(), &field_rule<Target>::key);
  if (rule == table.end()) {
    member.warn_unknown(keys_of(table));
  } else if (!member.value().is_null()) {
    rule->read(member, target);
  }
}

template <class Target>
void read_members(const field& object, field_table<Target> table, Target& target) {
  for (const auto& member : object.members()) read_member(member, table, target);
}

}  // namespace troupe::configuration
