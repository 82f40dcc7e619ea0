#include "transports/store/disk_space.hpp"

#include <fcntl.h>

#include <algorithm>

#include "transports/os/files.hpp"
#include "transports/store/write_mark.hpp"

namespace troupe::transports {
namespace {

std::string reserve_file(const std::string& store_path) {
  return store_path + "-reserve";
}

/// Repeats `step` with a size for as long as it returns true. Each step that fits on the disk frees
/// space for a larger one.
void take_steps(database& store, const std::function<bool(std::int64_t size)>& step) {
  constexpr std::int64_t smallest = 4;
  constexpr std::int64_t largest = 16'384;
  bool has_more = true;
  for (auto size = largest; has_more; store.checkpoint()) {
    try {
      store.transact([&] {
        has_more = step(size);
        renew_write_mark(store);
      });
      size = std::min(2 * size, largest);
    } catch (const database_error& failure) {
      if (failure.why != database_error::cause::full || size == smallest) throw;
      size = smallest;
      has_more = true;
    }
  }
}

/// For a store that release 1.0 created. If it fails, the free pages are used again instead.
void rewrite_to_shrink(database& store) {
  try {
    store.run("PRAGMA auto_vacuum = INCREMENTAL");
    store.run_script("VACUUM");
    renew_write_mark(store);
  } catch (const database_error&) {
    // The next deletion tries again.
  }
  store.checkpoint();
}

}  // namespace

void reserve_space(const std::string& store_path) {
  constexpr off_t bytes = 1 << 20;
  const auto path = reserve_file(store_path);
  const auto file = open_private_file(path, O_WRONLY | O_EXCL);
  if (file && posix_fallocate(file.get(), 0, bytes) != 0) unlink(path.c_str());
}

void release_reserved_space(const std::string& store_path) {
  unlink(reserve_file(store_path).c_str());
}

void delete_and_shrink(database& store,
                       const std::function<int(std::int64_t most_rows)>& delete_some) {
  const bool can_shrink = store.run("PRAGMA auto_vacuum").at(0).at(0) != "0";
  take_steps(store, [&](std::int64_t size) {
    if (!can_shrink) return delete_some(size) > 0;
    if (store.run("PRAGMA freelist_count").at(0).at(0) != "0") {
      store.run("PRAGMA incremental_vacuum(" + std::to_string(size) + ')');
      return true;
    }
    // Free pages are about to go, and filling them with zeros would take space in the log.
    store.run("PRAGMA secure_delete = FAST");
    const int deleted = delete_some(size);
    store.run("PRAGMA secure_delete = ON");
    return deleted > 0;
  });
  if (!can_shrink) rewrite_to_shrink(store);
}

}  // namespace troupe::transports
