#include "protocol/client/list_loader.hpp"

#include <algorithm>
#include <utility>

#include "protocol/client/empty_objects.hpp"
#include "protocol/client/resource_read_cache.hpp"
#include "protocol/text/text.hpp"

namespace troupe::protocol {

std::uint64_t list_loader::on_announced(time_point now) {
  using namespace std::chrono_literals;
  constexpr int loads_without_pause = 3;
  constexpr int most_doublings = 9;
  if (has_deferred_load()) return requested_ + 1;
  if (!load_ && now > last_loaded_at_ + 1s) unchanged_loads_ = 0;
  if (unchanged_loads_ < loads_without_pause) return request_load();
  const auto doublings = std::min(unchanged_loads_ - loads_without_pause, most_doublings);
  deferred_until_ = now + std::min<std::chrono::milliseconds>(100ms * (1 << doublings), 30s);
  return requested_ + 1;
}

void list_loader::note_content(const list_items& items, time_point now) {
  auto hash = items.size() + 1;
  for (const auto& item : items) hash = hash * 31 + std::hash<std::string_view>{}(item.text());
  unchanged_loads_ =
      std::exchange(last_hash_, hash) == hash ? std::min(unchanged_loads_ + 1, 99) : 0;
  last_loaded_at_ = now;
}

bool list_loader::start_if_due(time_point deadline) {
  if (load_ || served_ == requested_) return false;
  load_ = load{requested_, deadline, out_.request(descriptor_.method)};
  return true;
}

std::optional<result<list_items>> list_loader::on_reply(const reply& answer, time_point now) {
  auto& current = load_.value();
  if (out_.modern())
    current.fresh_until = std::min(current.fresh_until, answer ? fresh_until(*answer, now) : now);
  if (answer) return on_page(current, *answer, now);
  const auto code = rpc_code_of(answer.error());
  if (code == rpc_code::method_not_found && served_ == 0) return finish(list_items{});
  // Pages are no snapshot, so a cursor can go stale.
  const bool stale_cursor = code == rpc_code::invalid_params && current.pages > 0;
  if ((stale_cursor || answer.error().code == errc::connection_lost) && !current.restarted) {
    current = load{current.serves, current.deadline, out_.request(descriptor_.method), true};
    return std::nullopt;
  }
  auto failure = answer.error();
  failure.message = std::string{descriptor_.method} + " failed: " + failure.message;
  return finish(std::move(failure));
}

std::optional<result<list_items>> list_loader::on_page(load& current, const json_text& page,
                                                       time_point now) {
  const auto type = out_.modern() ? json_view{page}["resultType"] : json_view{};
  if (!type.empty() && !type.is("complete"))
    return finish(error{errc::server_error, "its answer to " + std::string{descriptor_.method} +
                                                " has an invalid resultType"});
  const auto items = json_view{page}[descriptor_.member];
  if (!items.is_array() && !items.is_null())
    return finish(error{errc::server_error, "its answer to " + std::string{descriptor_.method} +
                                                " has no \"" + std::string{descriptor_.member} +
                                                "\" array"});
  for (const auto& item : items.elements()) {
    const auto key = item.value[descriptor_.key].string();
    if (key && !current.keys.insert(*key).second) continue;
    if (current.items.size() == limits_.list_items)
      return finish(over_limit(std::to_string(limits_.list_items) + " items"));
    auto definition = slice(page, item.value);
    current.items.push_back(descriptor_.kind == list_kind::tools
                                ? repair_empty_objects_in_tool(definition)
                                : std::move(definition));
  }
  current.bytes += page.text().size();
  if (current.bytes > limits_.queued_bytes)
    return finish(over_limit(describe_bytes(limits_.queued_bytes)));

  const auto cursor = json_view{page}["nextCursor"];
  if (!cursor.is_string() || !current.cursors.insert(*cursor.string()).second) {
    note_content(current.items, now);
    return finish(std::move(current.items));
  }
  if (++current.pages >= limits_.list_pages)
    return finish(over_limit(std::to_string(limits_.list_pages) + " pages"));
  current.request = out_.request(descriptor_.method, {R"("cursor":)", cursor.text()});
  return std::nullopt;
}

std::optional<result<list_items>> list_loader::on_deadline(time_point now) {
  if (deferred_until_ <= now) request_load();
  if (now < deadline()) return std::nullopt;
  out_.cancel(open_request(), "timed out");
  return finish(
      error{errc::timeout, std::string{descriptor_.method} + " was not answered in time"});
}

result<list_items> list_loader::finish(result<list_items> outcome) {
  served_ = load_.value().serves;
  fresh_until_ = load_.value().fresh_until;
  load_.reset();
  return outcome;
}

error list_loader::over_limit(const std::string& limit) const {
  return {errc::limit,
          std::string{descriptor_.method} + " is over the limit of " + limit + " a list"};
}

}  // namespace troupe::protocol
