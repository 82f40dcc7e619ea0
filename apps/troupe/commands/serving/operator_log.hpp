#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <troupe/gateway.hpp>
#include <troupe/host_options.hpp>

#include "transports/unique_fd.hpp"

namespace troupe::cli {

/// What a gateway writes for its operator. A reader that has stopped costs lines, never a hang, and
/// is told how many. Thread-safe.
class operator_log {
 public:
  /// Sends the audit to the end of a file instead of stderr, or opens that again.
  result<void> open_audit(const std::string& path);

  /// A line on stderr, after the time.
  void note(std::string_view text);
  void audit(const call_record& call);

 private:
  struct channel {
    /// Stderr if it is not open.
    transports::unique_fd file;
    std::size_t lost = 0;
    /// The rest of a line that was cut off, which goes before any other.
    std::string unfinished;
    std::optional<bool> may_stall;

    void write(std::string line);
    /// Removes what has been written from `text`, and says whether that was all.
    bool send(std::string& text);
  };

  std::mutex mutex_;
  channel errors_, audit_;
};

/// One line of JSON, without the line break.
std::string audit_line(const call_record& call);

/// Has legacy servers told of elicitation and sampling. A question that belongs to a client's call
/// goes to that client; these handlers refuse the rest.
void refuse_unattributed_questions(host_options& options);

}  // namespace troupe::cli
