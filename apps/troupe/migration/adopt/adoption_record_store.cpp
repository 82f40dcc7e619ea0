#include "apps/troupe/migration/adopt/adoption_record_store.hpp"

#include <algorithm>
#include <filesystem>

#include "config/file/descriptor.hpp"
#include "config/file/document.hpp"
#include "config/file/read.hpp"
#include "config/file/rewrite.hpp"
#include "protocol/json/array.hpp"
#include "protocol/text/digest.hpp"

namespace troupe::cli::adoption {
namespace {

constexpr auto record_name = configuration::adoption_record;

/// Empty if there is none.
result<file_record> read_record(const std::string& path) {
  auto content = configuration::read_file(path);
  if (!content) return content.error();
  if (content->kind == configuration::file_kind::missing) return file_record{};
  const auto file = configuration::document::parse(std::move(content->bytes), path);
  if (!file) return file.error();
  const auto root = file->root();
  const auto text = [](protocol::json_view value) { return value.string().value_or(""); };
  file_record record{text(root["file"]), text(root["host"]), text(root["adopted"]),
                     text(root["backup"])};
  if (record.path.empty()) return configuration::file_error(path, "is not a record of `adopt`");
  for (const auto& [key, entry] : root["entries"].elements())
    record.entries[{text(entry["project"]), text(entry["name"])}] = entry["addedArgs"].is_true();
  return record;
}

std::string record_json(const file_record& record) {
  const auto entry_json = [](const auto& entry) {
    return protocol::object_writer{}
        .string("project", entry.first.project)
        .string("name", entry.first.name)
        .raw("addedArgs", entry.second ? "true" : "false")
        .str();
  };
  return protocol::object_writer{}
      .string("file", record.path)
      .string("host", record.host)
      .string("adopted", record.adopted_hash)
      .string("backup", record.backup_hash)
      .raw("entries", protocol::array_of(record.entries, entry_json))
      .str();
}

result<void> write_whole(const std::string& path, const std::string& bytes) {
  return configuration::rewrite_file(path, [&](const std::string&) { return bytes; });
}

}  // namespace

std::string adoption_record_store::folder_of(const std::string& path) const {
  return folder_ + '/' + protocol::sha256_hex(path).substr(0, 16);
}

std::string adoption_record_store::backup_path(const std::string& path) const {
  return folder_of(path) + '/' + std::filesystem::path{path}.filename().string() + ".backup";
}

result<file_record> adoption_record_store::find(const std::string& path) const {
  return read_record(folder_of(path) + record_name);
}

std::vector<result<file_record>> adoption_record_store::all() const {
  std::vector<result<file_record>> records;
  std::error_code failure;
  for (std::filesystem::directory_iterator each{folder_, failure};
       !failure && each != std::filesystem::directory_iterator{}; each.increment(failure))
    if (auto record = read_record(each->path().string() + record_name);
        !record || !record->path.empty())
      records.push_back(std::move(record));
  std::ranges::sort(records, {}, [](const auto& record) { return record ? record->path : ""; });
  return records;
}

std::optional<std::string> adoption_record_store::backup_for(const file_record& record,
                                                             const std::string& bytes) const {
  if (protocol::sha256_hex(bytes) != record.adopted_hash) return std::nullopt;
  auto backup = configuration::read_file(backup_path(record.path));
  if (!backup || protocol::sha256_hex(backup->bytes) != record.backup_hash) return std::nullopt;
  return std::move(backup->bytes);
}

result<void> adoption_record_store::save(file_record record, const std::string& adopted,
                                         const std::string& backup) const {
  record.adopted_hash = protocol::sha256_hex(adopted);
  record.backup_hash = protocol::sha256_hex(backup);
  if (auto saved = write_whole(backup_path(record.path), backup); !saved) return saved;
  return write_whole(folder_of(record.path) + record_name, record_json(record) + '\n');
}

void adoption_record_store::forget(const std::string& path) const {
  std::error_code ignored;
  std::filesystem::remove_all(folder_of(path), ignored);
  // Only if that was the last.
  std::filesystem::remove(folder_, ignored);
}

}  // namespace troupe::cli::adoption
