#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "transports/os/unique_fd.hpp"

namespace troupe::transports {

/// Opens a file, and creates it for this user alone if it is missing. `flags` has the access mode.
unique_fd open_private_file(const std::string& path, int flags);

/// A descriptor that refers to a file or folder and keeps its inode taken, but cannot read it.
/// Closing it leaves this process's POSIX locks on the file alone.
unique_fd open_reference(const std::string& path);

/// Opens the pipe or terminal behind `fd` again, so that its flags are not shared with `fd`.
unique_fd reopen_descriptor(int fd, int flags);

enum class lock_kind : std::uint8_t { shared, exclusive };

/// Locks one byte without waiting, until this very descriptor and its copies are closed. Such a
/// lock also excludes other descriptors of this process. On failure `errno` says why.
bool try_lock_byte(int file, lock_kind kind, off_t offset);

/// Whether another descriptor holds a lock on one of the first `bytes` bytes.
bool is_locked_before(int file, off_t bytes);

}  // namespace troupe::transports
