#include "transports/store/backup.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "protocol/text/text.hpp"
#include "transports/os/unique_fd.hpp"
#include "transports/store/store.hpp"
#include "transports/store/write_mark.hpp"

namespace troupe::transports {
namespace {

void copy_store(database& source, const std::string& empty_file) {
  source.run("VACUUM INTO ?", {empty_file});
  // Its pages are laid out afresh, so no log of the original fits it.
  if (database copy{empty_file}; copy.has_table("write_mark")) renew_write_mark(copy);
}

}  // namespace

result<void> back_up_store(const std::string& store_path, const std::string& target) {
  namespace fs = std::filesystem;
  const auto refusal = [&](errc code, const std::string& cause) {
    return error{code, "cannot back up to " + protocol::escape_line(target) + ": " + cause};
  };
  const auto system_refusal = [&] {
    return refusal(errc::config, std::generic_category().message(errno));
  };
  std::error_code failure;
  if (fs::exists(fs::symlink_status(target, failure)))
    return refusal(errc::usage, "it exists; remove it first, or choose another name");
  if (!fs::exists(store_path, failure))
    return refusal(errc::config, "there is no store yet at " + protocol::escape_line(store_path));
  auto draft = fs::absolute(target, failure).string() + ".XXXXXX";
  const unique_fd file{mkostemp(draft.data(), O_CLOEXEC)};
  if (!file) return system_refusal();

  result<void> copied;
  const auto read = store{store_path, [](const std::string&) {}}.use(
      store::access::as_it_is, [&](database& source) {
        source.run("PRAGMA user_version");
        try {
          copy_store(source, draft);
        } catch (const database_error& problem) {
          copied = refusal(errc::config, problem.what());
        }
      });
  if (!read) copied = read;
  if (copied && (fsync(file.get()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0))
    copied = system_refusal();
  if (!copied) unlink(draft.c_str());
  return copied;
}

}  // namespace troupe::transports
