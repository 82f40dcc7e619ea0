#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Opens a file, and creates it for this user alone if it is missing. `flags` has the access mode.
unique_fd open_private_file(const std::string& path, int flags);

/// A descriptor that refers to a file or folder and keeps its inode taken, but cannot read it.
/// Closing it leaves this process's POSIX locks on the file alone.
unique_fd open_reference(const std::string& path);

/// Opens the pipe or terminal behind `fd` again, so that its flags are not shared with `fd`.
unique_fd reopen_descriptor(int fd, int flags);

/// Throws `std::system_error` for `errno`, with a message that begins with `what`.
[[noreturn]] void throw_errno(const std::string& what);

/// The content of a regular file in an open folder, if it can be read and has at most `most_bytes`.
/// A link is not followed. `errno` says why there is none, and is `EFBIG` for a larger file.
std::optional<std::string> read_file_at(int folder, const std::string& name,
                                        std::size_t most_bytes);

/// Creates a file for this user alone that does not exist yet, and writes it. Throws on failure.
unique_fd create_file_at(int folder, const std::string& name, std::string_view content);

/// Opens a folder without following a link.
unique_fd open_folder_at(int folder, const std::string& name);

struct folder_entry {
  std::string name;
  /// The bits of `S_IFMT`, or 0 if the entry has just gone.
  mode_t type = 0;
};

/// The entries of an open folder that has not been read yet, sorted bytewise and without `.` and
/// `..`. On failure `errno` says why.
std::optional<std::vector<folder_entry>> list_folder(int folder);

/// Whether `fd` is on a local file system that is known to change a folder's times with its
/// entries.
bool has_exact_folder_times(int fd);

/// Waits until all that was written to the file system of `fd` is on the disk. Throws on failure.
void sync_file_system(int fd);

enum class lock_kind : std::uint8_t { shared, exclusive };

/// Locks one byte without waiting, until this very descriptor and its copies are closed. Such a
/// lock also excludes other descriptors of this process. On failure `errno` says why.
bool try_lock_byte(int file, lock_kind kind, off_t offset);

/// Whether another descriptor holds a lock on one of the first `bytes` bytes.
bool is_locked_before(int file, off_t bytes);

}  // namespace troupe::transports
