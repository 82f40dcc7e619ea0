#include "config/policy/trust_records.hpp"

#include <algorithm>
#include <filesystem>

#include "config/policy/overlays.hpp"
#include "config/values/variables.hpp"

namespace troupe::configuration {
namespace {

/// Starts `NAME \n FINGERPRINT \n FILE`, where the file is relative to the project.
constexpr std::string_view name_prefix = "name:";
/// Starts a copy of such a record, once the user has taken the name back.
constexpr std::string_view release_prefix = "released:";

struct name_record {
  std::string_view text;
  std::string_view name;
  std::string_view fingerprint;
  std::string_view file;
};

bool is_entry_fingerprint(std::string_view record) {
  constexpr std::size_t fingerprint_length = 64;
  return record.size() == fingerprint_length && record.find(':') == std::string::npos;
}

std::string record_of_name(const server_config& entry, const std::string& print,
                           const std::string& project_dir) {
  return std::string{name_prefix} + entry.name + '\n' + print + '\n' +
         std::filesystem::path{entry.source}.lexically_relative(project_dir).string();
}

std::vector<name_record> name_records(const fingerprint_set& stored) {
  std::vector<name_record> records;
  for (auto at = stored.lower_bound(name_prefix);
       at != stored.end() && at->starts_with(name_prefix); ++at) {
    auto rest = std::string_view{*at}.substr(name_prefix.size());
    const auto take_line = [&] {
      const auto line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      return line;
    };
    records.push_back({*at, take_line(), take_line(), rest});
  }
  return records;
}

/// Without what release 1.0 did not read from the entry's file.
server_config as_in_release_1_0(server_config entry) {
  entry.inherit_secrets = false;
  if (entry.imported_from == "codex")
    std::erase_if(entry.env, [&](const auto& each) {
      return passes_variable_on(entry, each.first, each.second);
    });
  if (entry.imported_from == "opencode")
    std::erase_if(entry.disabled_tools, [](const std::string& name) {
      return name.find_first_of("*?") != std::string::npos;
    });
  return entry;
}

}  // namespace

std::vector<std::string> records_to_trust(const server_config& entry,
                                          const std::string& project_dir,
                                          const fingerprint_set& stored) {
  if (entry.from_project) {
    const auto print = fingerprint(entry);
    return {print, record_of_name(entry, print, project_dir)};
  }
  if (entry.name.empty()) return {std::string{folder_fingerprint}};
  std::vector<std::string> records;
  for (const auto& each : name_records(stored))
    if (each.name == entry.name) records.emplace_back(release_prefix).append(each.text);
  return records;
}

std::vector<std::string> records_to_revoke(const std::vector<std::string>& names,
                                           const fingerprint_set& stored) {
  std::vector<std::string> records;
  if (names.empty())
    std::ranges::copy_if(stored, std::back_inserter(records), is_entry_fingerprint);
  for (const auto& each : name_records(stored))
    if (std::ranges::count(names, each.name) > 0 && stored.contains(each.fingerprint))
      records.emplace_back(each.fingerprint);
  return records;
}

std::map<std::string, std::set<std::string>> trusted_names(const config& loaded,
                                                           const fingerprint_set& stored) {
  std::map<std::string_view, bool> ends_in_project;
  for (const auto& entry : loaded.servers)
    if (!is_overlay(entry)) ends_in_project[entry.name] = entry.from_project;
  std::map<std::string, std::set<std::string>> names;
  for (const auto& each : name_records(stored)) {
    auto file = (std::filesystem::path{loaded.project_dir} / each.file).lexically_normal().string();
    // The user gave the name back for the time that the project does not use it.
    const bool is_released = !ends_in_project[each.name] &&
                             stored.contains(std::string{release_prefix}.append(each.text));
    if (std::ranges::count(loaded.files, file) > 0 && !is_released)
      names[std::string{each.name}].insert(std::move(file));
  }
  return names;
}

std::vector<std::string> upgraded_records(const config& loaded, const fingerprint_set& stored) {
  const auto known = name_records(stored);
  std::set<std::string_view> unnamed;
  for (const auto& record : stored)
    if (is_entry_fingerprint(record)) unnamed.insert(record);
  for (const auto& each : known) unnamed.erase(each.fingerprint);
  std::vector<std::string> records;
  if (unnamed.empty()) return records;

  std::set<std::string_view> earlier_names;
  std::vector<const server_config*> changed;
  for (const auto& entry : loaded.servers) {
    const bool shadows = !earlier_names.insert(entry.name).second;
    if (!entry.from_project) continue;
    const auto old_print = fingerprint(as_in_release_1_0(entry));
    if (unnamed.erase(old_print) == 0) {
      if (shadows) changed.push_back(&entry);
      continue;
    }
    std::ranges::move(records_to_trust(entry, loaded.project_dir, stored),
                      std::back_inserter(records));
    records.push_back(record_of_name(entry, old_print, loaded.project_dir));
  }
  // A fingerprint that fits nothing may be of an entry that changed before the upgrade.
  if (known.empty() && !unnamed.empty())
    for (const auto* entry : changed)
      records.push_back(record_of_name(*entry, {}, loaded.project_dir));
  return records;
}

}  // namespace troupe::configuration
