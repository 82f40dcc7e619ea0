#include "transports/chat/checkpoints/file_index.hpp"

#include <fcntl.h>

#include <cstring>

#define ZLIB_CONST
#include <zlib.h>

#include "transports/os/files.hpp"

namespace troupe::transports {
namespace {

/// The file has one for each node, parents first and each followed by its name. Then comes a CRC.
struct index_record {
  file_stamp stamp;
  protocol::file_state state;
  std::uint32_t name_bytes = 0;
  std::uint32_t children = 0;
};

/// The start value stands for the format's version.
std::string index_checksum(std::string_view records) {
  const auto sum = crc32_z(1, reinterpret_cast<const Bytef*>(records.data()), records.size());
  return {reinterpret_cast<const char*>(&sum), sizeof sum};
}

void write_node(const index_node& node, std::string& out) {
  const index_record record{node.stamp, node.state, static_cast<std::uint32_t>(node.name.size()),
                            static_cast<std::uint32_t>(node.children.size())};
  out.append(reinterpret_cast<const char*>(&record), sizeof record).append(node.name);
  for (const auto& child : node.children) write_node(child, out);
}

void read_node(std::string_view& rest, index_node& node) {
  index_record record;
  if (rest.size() < sizeof record) return;
  std::memcpy(&record, rest.data(), sizeof record);
  node = {std::string{rest.substr(sizeof record, record.name_bytes)}, record.stamp, record.state};
  rest.remove_prefix(sizeof record + node.name.size());
  node.children.resize(record.children);
  for (auto& child : node.children) read_node(rest, child);
}

}  // namespace

index_node load_index(const std::string& path) {
  const auto content = read_file_at(AT_FDCWD, path, SIZE_MAX).value_or("");
  auto records = std::string_view{content}.substr(0, content.size() - sizeof(uLong));
  index_node root;
  if (content.ends_with(index_checksum(records))) read_node(records, root);
  return root;
}

void save_index(const std::string& path, const index_node& root) {
  std::string content;
  write_node(root, content);
  content += index_checksum(content);
  unlink(path.c_str());
  create_file_at(AT_FDCWD, path, content);
}

}  // namespace troupe::transports
