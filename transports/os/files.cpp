#include "transports/os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

namespace troupe::transports {

unique_fd open_private_file(const std::string& path, int flags) {
  return unique_fd{open(path.c_str(), flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)};
}

unique_fd open_reference(const std::string& path) {
  return unique_fd{open(path.c_str(), O_PATH | O_CLOEXEC)};
}

unique_fd reopen_descriptor(int fd, int flags) {
  const auto path = "/proc/self/fd/" + std::to_string(fd);
  return unique_fd{open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY)};
}

void throw_errno(const std::string& what) {
  throw std::system_error{errno, std::generic_category(), what};
}

std::optional<std::string> read_file_at(int folder, const std::string& name,
                                        std::size_t most_bytes) {
  // Without O_NONBLOCK, a pipe that has just taken the file's place would block this forever.
  const unique_fd file{
      openat(folder, name.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)};
  struct stat found {};
  if (!file || fstat(file.get(), &found) != 0) return std::nullopt;
  if (!S_ISREG(found.st_mode) || static_cast<std::size_t>(found.st_size) > most_bytes) {
    errno = S_ISREG(found.st_mode) ? EFBIG : EINVAL;
    return std::nullopt;
  }
  std::string content(static_cast<std::size_t>(found.st_size), '\0');
  for (std::size_t done = 0; done < content.size();) {
    const auto count = read(file.get(), content.data() + done, content.size() - done);
    if (count < 0 && errno != EINTR) return std::nullopt;
    if (count == 0) content.resize(done);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return content;
}

unique_fd create_file_at(int folder, const std::string& name, std::string_view content) {
  unique_fd file{
      openat(folder, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  if (!file) throw_errno("cannot create a file");
  while (!content.empty()) {
    const auto count = write(file.get(), content.data(), content.size());
    if (count >= 0) content.remove_prefix(static_cast<std::size_t>(count));
    if (count >= 0 || errno == EINTR) continue;
    const int cause = errno;
    unlinkat(folder, name.c_str(), 0);
    throw std::system_error{cause, std::generic_category(), "cannot write a file"};
  }
  return file;
}

unique_fd open_folder_at(int folder, const std::string& name) {
  return unique_fd{openat(folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
}

std::optional<std::vector<folder_entry>> list_folder(int folder) {
  unique_fd copy{fcntl(folder, F_DUPFD_CLOEXEC, 0)};
  const std::unique_ptr<DIR, int (*)(DIR*)> stream{fdopendir(copy.get()), closedir};
  if (!stream) return std::nullopt;
  copy.release();
  std::vector<folder_entry> entries;
  errno = 0;
  while (const auto* entry = readdir(stream.get()))
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      entries.push_back({std::string{name}, static_cast<mode_t>(DTTOIF(entry->d_type))});
  if (errno != 0) return std::nullopt;
  // Not every file system tells the type with the name.
  for (auto& [name, type] : entries)
    if (struct stat found{};
        type == 0 && fstatat(folder, name.c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0)
      type = found.st_mode & S_IFMT;
  std::ranges::sort(entries, {}, &folder_entry::name);
  return entries;
}

bool has_exact_folder_times(int fd) {
  constexpr std::array<std::uint32_t, 5> known{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                               F2FS_SUPER_MAGIC, TMPFS_MAGIC};
  struct statfs found {};
  return fstatfs(fd, &found) == 0 &&
         std::ranges::count(known, static_cast<std::uint32_t>(found.f_type)) > 0;
}

void sync_file_system(int fd) {
  if (syncfs(fd) != 0) throw_errno("cannot write to the disk");
}

bool try_lock_byte(int file, lock_kind kind, off_t offset) {
  struct flock byte {};
  byte.l_type = kind == lock_kind::shared ? F_RDLCK : F_WRLCK;
  byte.l_start = offset;
  byte.l_len = 1;
  return fcntl(file, F_OFD_SETLK, &byte) == 0;
}

bool is_locked_before(int file, off_t bytes) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_len = bytes;
  return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace troupe::transports
