#include "protocol/gateway/list_cache.hpp"

#include <algorithm>

#include "protocol/json/access.hpp"

namespace troupe::protocol {

list_key::list_key(const client_view& view, const server_lists& lists, list_kind kind,
                   bool modern) {
  // The bindings stop compiling when one of these types gains a member that the key lacks.
  const auto& [tools, scope, allow, only_server, sees_hidden, shows_apps, takes_aliases, withheld] =
      view;
  for (const bool flag : {modern, sees_hidden, shows_apps, takes_aliases}) add(flag ? 1 : 0);
  add(static_cast<std::uint64_t>(kind));
  add(only_server);
  add_patterns(allow);
  withheld ? add_all(*withheld) : add(0);

  const auto& [grants, selected, filters] = *scope;
  add_all(selected);
  add(filters.size());
  for (const auto& [allowed, denied] : filters) {
    add_patterns(allowed);
    add_all(denied);
  }

  // A catalog follows from its sources, so workspaces that share their servers share their lists.
  add(tools->sources.size());
  for (const auto& [server, slot, deferred, offer] : tools->sources) {
    const auto grant = grants.find(slot);
    add(server);
    add(!sees_hidden && grant != grants.end() ? grant->second : 0);
    add(deferred ? 1 : 0);
    add_snapshot(offer);
  }

  if (kind == list_kind::tools) return;
  add(lists.size());
  for (const auto& [server, kinds] : lists) {
    add(server);
    for (const auto& items : kinds) add_snapshot(items);
  }
}

void list_key::add(std::uint64_t number) {
  bytes_.append(std::to_string(number)) += ' ';
}

void list_key::add(std::string_view text) {
  add(text.size());
  bytes_ += text;
}

void list_key::add_snapshot(const std::shared_ptr<const void>& snapshot) {
  add(reinterpret_cast<std::uintptr_t>(snapshot.get()));
  if (snapshot) snapshots_.emplace_back(snapshot);
}

void list_key::add_patterns(const allow_list& patterns) {
  add(patterns ? 1 : 0);
  if (patterns) add_all(*patterns);
}

bool list_cache::entry::is_stale() const {
  return std::ranges::any_of(key.snapshots_, [](const auto& each) { return each.expired(); });
}

std::size_t list_cache::entry::bytes() const {
  return key.bytes_.size() + key.snapshots_.size() * sizeof(std::weak_ptr<const void>) +
         json_text_access::whole(items).size();
}

json_text list_cache::get(list_key key, const std::function<json_text()>& encode) {
  constexpr std::size_t most_entries = 256;
  if (const auto found = by_key_.find(key.bytes_);
      found != by_key_.end() && !found->second->is_stale()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return entries_.front().items;
  }
  for (auto next = entries_.begin(); next != entries_.end();)
    if (const auto at = next++; at->is_stale()) drop(at);
  entry made{std::move(key), encode()};
  if (made.bytes() > max_bytes_) return made.items;
  bytes_ += made.bytes();
  entries_.push_front(std::move(made));
  by_key_.emplace(entries_.front().key.bytes_, entries_.begin());
  while (bytes_ > max_bytes_ || entries_.size() > most_entries) drop(std::prev(entries_.end()));
  return entries_.front().items;
}

void list_cache::drop(position at) {
  bytes_ -= at->bytes();
  by_key_.erase(at->key.bytes_);
  entries_.erase(at);
}

}  // namespace troupe::protocol
