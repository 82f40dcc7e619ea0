#pragma once

#include <functional>
#include <span>
#include <string>

#include <troupe/config.hpp>
#include <troupe/events.hpp>

namespace troupe::daemon {

/// Writes one record to the daemon's log. Thread-safe.
using log_sink = std::function<void(const log_record&)>;

/// The message, after the name of the server that it is about. Commands log in this form too.
std::string log_text(const log_record& record);

result<std::string> log_path(const string_map& environment);

/// Writes several records with one flush. Thread-safe.
using log_batch_sink = std::function<void(std::span<const log_record>)>;

/// Appends to `path`, and at `max_bytes` moves it aside; three older files are kept.
result<log_batch_sink> open_log(const std::string& path,
                                std::size_t max_bytes = std::size_t{8} << 20);

}  // namespace troupe::daemon
