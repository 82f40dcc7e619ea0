#include "transports/chat/checkpoints/object_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#define ZLIB_CONST
#include <zlib.h>

#include "protocol/text/digest.hpp"
#include "transports/os/files.hpp"
#include "transports/os/random_secret.hpp"

namespace troupe::transports {
namespace {

constexpr std::uint64_t disk_block_bytes = 4096;

std::uint64_t in_whole_blocks(std::uint64_t bytes) {
  return (bytes + disk_block_bytes - 1) / disk_block_bytes * disk_block_bytes;
}

std::string object_header(const char* type, std::string_view content) {
  return std::string{type} + ' ' + std::to_string(content.size()) + '\0';
}

std::string object_path(const protocol::object_id& id) {
  return protocol::to_hex(id).insert(2, 1, '/');
}

std::string deflated(const std::string& plain, int level) {
  auto size = compressBound(plain.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(plain.data()), plain.size(), level) != Z_OK)
    throw std::bad_alloc{};
  packed.resize(size);
  return packed;
}

/// Inflates up to `size` bytes.
std::string inflated(const std::string& packed, uLongf size) {
  std::string plain(size, '\0');
  uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
             reinterpret_cast<const Bytef*>(packed.data()), packed.size());
  plain.resize(size);
  return plain;
}

}  // namespace

object_store::object_store(const std::string& git_dir)
    : path_(git_dir + "/objects"), folder_(open_folder_at(AT_FDCWD, path_)) {
  if (folder_) return;
  mkdir(git_dir.c_str(), S_IRWXU);
  mkdir((git_dir + "/refs").c_str(), S_IRWXU);
  std::ofstream{git_dir + "/HEAD"} << "ref: refs/heads/main\n";
  // Git sees no reference to any snapshot, so it must never collect them.
  std::ofstream{git_dir + "/config"} << "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
                                        "[extensions]\n\tpreciousObjects = true\n";
  mkdir(path_.c_str(), S_IRWXU);
  folder_ = open_folder_at(AT_FDCWD, path_);
  if (!folder_) throw_errno("cannot create " + git_dir);
}

protocol::object_id object_store::blob_id(std::string_view content) {
  return protocol::sha1(object_header("blob", content), content);
}

protocol::object_id object_store::add_blob(std::string_view content) {
  return add(object_header("blob", content), content, Z_BEST_SPEED);
}

/// A tree is mostly hashes, which do not compress.
protocol::object_id object_store::add_tree(std::string_view content) {
  return add(object_header("tree", content), content, Z_NO_COMPRESSION);
}

protocol::object_id object_store::add(const std::string& header, std::string_view content,
                                      int compression) {
  const auto id = protocol::sha1(header, content);
  if (size_of(id) > 0) return id;
  const auto path = object_path(id);
  const auto draft = path + '.' + random_secret();
  auto plain = header;
  // Such an object takes one block in any case.
  if (plain.append(content).size() < disk_block_bytes - 16) compression = Z_NO_COMPRESSION;
  const auto packed = deflated(plain, compression);
  mkdirat(folder_.get(), path.substr(0, 2).c_str(), S_IRWXU);
  create_file_at(folder_.get(), draft, packed);
  if (renameat(folder_.get(), draft.c_str(), folder_.get(), path.c_str()) != 0)
    throw_errno("cannot write to " + path_);
  added_bytes_ += in_whole_blocks(packed.size());
  return id;
}

std::string object_store::read(const object_id& id) const {
  constexpr std::size_t longest_header = 32;
  constexpr std::size_t best_ratio_of_deflate = 1032;
  const auto path = object_path(id);
  const auto packed = read_file_at(folder_.get(), path, SIZE_MAX);
  if (!packed && errno != ENOENT) throw_errno("cannot read " + path_ + '/' + path);
  if (packed) {
    const auto start = inflated(*packed, longest_header);
    const auto header_size = start.find('\0') + 1;
    const auto size = std::strtoull(start.c_str() + (start.find(' ') + 1), nullptr, 10);
    if (size / best_ratio_of_deflate <= packed->size())
      if (auto plain = inflated(*packed, header_size + size); protocol::sha1({}, plain) == id)
        return std::move(plain.erase(0, header_size));
  }
  unlinkat(folder_.get(), path.c_str(), 0);
  throw damaged_object{"the checkpoint object " + path_ + '/' + path + " is missing or damaged"};
}

std::uint64_t object_store::size_of(const object_id& id) const {
  struct stat found {};
  if (fstatat(folder_.get(), object_path(id).c_str(), &found, 0) != 0) return 0;
  return in_whole_blocks(static_cast<std::uint64_t>(found.st_size));
}

void object_store::keep_only(const std::set<object_id>& kept) const {
  for (const auto& group : std::filesystem::directory_iterator{path_}) {
    const auto prefix = group.path().filename().string();
    if (prefix.size() != 2) continue;
    for (const auto& file : std::filesystem::directory_iterator{group})
      if (!kept.contains(protocol::object_id_from(prefix + file.path().filename().string())))
        std::filesystem::remove(file);
    rmdir(group.path().c_str());
  }
}

void object_store::sync() const {
  sync_file_system(folder_.get());
}

}  // namespace troupe::transports
