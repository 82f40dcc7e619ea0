#include "services/gateway/sessions/ended_call_reporter.hpp"

#include "services/host/async/callbacks.hpp"

namespace troupe::serving {

ended_call_reporter::ended_call_reporter(gateway_context& context, handler on_call,
                                         transports::thread_pool& pool)
    : write_batch_(context.write_audit),
      consumer_(std::make_shared<audit_consumer>()),
      pool_(pool),
      timer_(context.io) {
  consumer_->on_call = std::move(on_call);
}

void ended_call_reporter::add(call_record&& record, bool is_known_server, bool is_listed_name) {
  constexpr std::size_t most_waiting = 100'000;
  constexpr std::size_t longest_name = 256;
  constexpr std::chrono::milliseconds batch_time{20};
  static const std::string unknown_server;
  std::optional<std::string_view> tool;
  if (record.method == "tools/call")
    tool = is_known_server && is_listed_name ? record.name : std::string_view{};
  statistics_.count(is_known_server ? record.server : unknown_server, tool, record.outcome,
                    record.duration);
  if (!consumer_->on_call && !write_batch_) return;
  if (consumer_->backlog + unflushed_.size() >= most_waiting) {
    ++dropped_;
    return;
  }
  for (auto* name : {&record.server, &record.name})
    if (name->size() > longest_name) *name = name->substr(0, longest_name);
  unflushed_.push_back(std::move(record));
  if (unflushed_.size() == 1)
    timer_.set(std::chrono::steady_clock::now() + batch_time, [this] { flush(); });
}

void ended_call_reporter::flush() {
  if (unflushed_.empty()) return;
  consumer_->backlog += unflushed_.size();
  pool_.post([to = consumer_, write = write_batch_, batch = std::exchange(unflushed_, {})] {
    if (write)
      services::invoke_callback([&] { write(batch); });
    else
      for (const auto& record : batch) services::invoke_callback([&] { to->on_call(record); });
    to->backlog -= batch.size();
  });
}

void ended_call_reporter::write_metrics(protocol::metrics_writer& out,
                                        std::uint64_t lost_later) const {
  statistics_.write(out);
  out.family("audit_dropped_total", "counter",
             "Audit records that were lost to a slow reader or a full disk.");
  out.sample({}, dropped_ + lost_later);
}

}  // namespace troupe::serving
