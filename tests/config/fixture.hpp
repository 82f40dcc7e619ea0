#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <troupe/config.hpp>

#include "tests/support/temp_dir.hpp"
#include "tests/support/test.hpp"

namespace troupe::test {

using strings = std::vector<std::string>;

/// Shows the error of a result that should have had a value.
template <class T>
T value_of(result<T> outcome) {
  if (!outcome) CAF_FAIL(outcome.error().message);
  return std::move(outcome).value();
}

/// The message of a result that should have failed with `code`.
template <class T>
std::string failure_of(const result<T>& outcome, errc code = errc::config) {
  CAF_REQUIRE(!outcome.has_value());
  CAF_CHECK(outcome.error().code == code);
  return outcome.error().message;
}

inline std::string joined(const strings& lines) {
  std::string text;
  for (const auto& line : lines) text += line + "\n";
  return text;
}

inline std::string source_file(const std::string& name) {
  return TROUPE_SOURCE_DIR "/" + name;
}

/// A home and a project of their own.
struct config_fixture {
  config_fixture() { std::filesystem::create_directory(project); }

  std::string at(const std::string& name) const { return dir.path() / name; }

  result<config> discover() const { return load_config({project, {}, environment}); }

  result<config> load_file(const std::string& path) const {
    return load_config({project, {path}, environment});
  }

  result<config> load_text(std::string_view text) const {
    return load_file(dir.write("given.json", text));
  }

  /// The only entry, called `s`, of a file.
  server_config load_entry(const std::string& json) const {
    return value_of(load_text("{\"mcpServers\": {\"s\":\n" + json + "}}")).servers.at(0);
  }

  temp_dir dir;
  std::string project = at("project");
  string_map environment{{"TROUPE_HOME", at("home")}};
};

}  // namespace troupe::test
