#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <troupe/gateway.hpp>
#include <troupe/host_options.hpp>

#include "transports/os/unique_fd.hpp"

namespace troupe::cli {

/// The log and the audit log of `troupe serve` and `troupe node`. If their reader stops, lines are
/// dropped instead of blocking, and the next line says how many. Thread-safe.
class serve_log_writer {
 public:
  /// Sends the audit to the end of a file instead of stderr, or opens that again.
  result<void> open_audit(const std::string& path);

  /// Options for a host that logs here from `level` upwards, and must end before this object.
  host_options for_host(std::optional<log_level> level);

  /// One line on stderr, after the time.
  void note(std::string_view text);
  void audit(std::span<const call_record> calls);
  void audit(const call_record& call) { audit({&call, 1}); }
  void audit(const request_record& request);

  const std::shared_ptr<std::atomic<std::uint64_t>> lost_audit_lines =
      std::make_shared<std::atomic<std::uint64_t>>(0);

 private:
  /// One destination, and what could not be written to it.
  struct log_file {
    /// Stderr if it is not open.
    transports::unique_fd file;
    std::size_t lost = 0;
    /// The rest of a line that was cut off, which goes before any other.
    std::string unfinished;
    std::optional<bool> may_stall;

    /// `line` may be several, without the last line break. False if they are lost.
    bool write(std::string line, std::size_t lines = 1);
    /// Removes what has been written from `text`, and says whether that was all.
    bool send(std::string& text);
  };

  void write_audit(std::string line, std::size_t lines = 1);

  std::mutex mutex_;
  log_file errors_, audit_;
};

/// One line of JSON, without the line break.
std::string audit_line(const call_record& call);

}  // namespace troupe::cli
