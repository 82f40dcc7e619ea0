#include "actors/runtime/server/cache.hpp"

#include <algorithm>
#include <array>

#include "config/secrets/redact.hpp"
#include "protocol/json/array.hpp"

namespace troupe::actors {
namespace {

constexpr std::array<std::string_view, 3> era_names{"", "legacy", "modern"};

protocol::list_items items_of(const json_text& array) {
  protocol::list_items items;
  for (const auto& item : protocol::json_view{array}.elements())
    items.push_back(protocol::slice(array, item.value));
  return items;
}

}  // namespace

void server_cache::load(milliseconds max_age,
                        std::function<void(transports::server_record)> done) const {
  if (!is_stored()) return done({});
  in_cache([store = io_->store, max_age, done = std::move(done)](transports::tool_cache& cache,
                                                                 const std::string& key) {
    auto found = cache.load_server(key, max_age);
    if (store && store.get() != &cache) found.log = store->load_server(key, max_age).log;
    done(std::move(found));
  });
}

std::optional<protocol::list_items> server_cache::restore(const transports::server_record& stored) {
  if (const auto* name = std::ranges::find(era_names, stored.era); name != era_names.end())
    era_ = static_cast<protocol::era>(name - era_names.begin());
  log_ = stored.log;
  if (const auto lists = json_text::parse(stored.lists))
    for (const auto& [name, items] : protocol::json_view{*lists}.members())
      lists_[name.string().value_or("")] = protocol::slice(*lists, items);
  const auto tools = json_text::parse(stored.tools);
  if (!tools) return std::nullopt;
  return items_of(*tools);
}

json_text server_cache::identity() const {
  const auto found = lists_.find("identity");
  return found != lists_.end() ? found->second : json_text{};
}

void server_cache::set_identity(const json_text& identity) {
  const bool has_secret = redact(identity.text()) != identity.text();
  if (std::exchange(lists_["identity"], has_secret ? json_text{} : identity) != identity)
    saved_lists_.clear();
}

void server_cache::restore_lists(server_facts& facts) const {
  for (const auto& names : protocol::all_lists) {
    const auto found = lists_.find(names.member);
    if (found == lists_.end()) continue;
    const bool is_cached = protocol::json_view{found->second}.is_array();
    if (!is_cached) facts.known_lists.erase(names.kind);
    if (!is_cached || !facts.known_lists.insert(names.kind).second) continue;
    if (auto items = items_of(found->second); !items.empty())
      facts.lists.at(static_cast<std::size_t>(names.kind)) =
          std::make_shared<protocol::list_items>(std::move(items));
  }
}

void server_cache::save(list_kind kind, const shared<protocol::list_items>& items) {
  if (!is_stored()) return;
  auto& cached = lists_[std::string{protocol::all_lists.at(static_cast<std::size_t>(kind)).member}];
  const auto text_of = [](const json_text& item) { return std::string{item.text()}; };
  auto next = items ? protocol::array_of(*items, text_of) : "[]";
  const bool is_data = kind == list_kind::resources && (next != "[]" || cached.text() == "null");
  if (is_data || redact(next) != next) next = "null";
  // The first load of each run is saved in any case, so that the list is as young as the tools.
  if (!saved_lists_.insert(kind).second && cached.text() == next) return;
  cached = protocol::unchecked_json(std::move(next));
  if (saved_lists_.size() + 1 < protocol::all_lists.size()) return;
  protocol::object_writer all;
  for (const auto& [name, list] : lists_) all.raw(name, list.text());
  in_cache([text = all.str()](transports::tool_cache& cache, const std::string& key) {
    cache.save_lists(key, text);
  });
}

void server_cache::save(protocol::era verdict) {
  if (std::exchange(era_, verdict) == verdict) return;
  in_cache([verdict](transports::tool_cache& cache, const std::string& key) {
    cache.save_era(key, std::string{era_names.at(static_cast<std::size_t>(verdict))});
  });
}

void server_cache::save(const protocol::tool_offer& offer) const {
  if (!is_stored()) return;
  std::string tools = "[";
  for (const auto* tool : offer.in_listed_order()) {
    const auto text = tool->definition.text();
    if (tool->gate == 0 && redact(text) == text)
      tools.append(tools.size() > 1 ? "," : "").append(text);
  }
  in_cache([tools = tools + ']', instructions = redact(offer.instructions)](
               transports::tool_cache& cache, const std::string& key) {
    cache.save_tools(key, tools, instructions);
  });
}

std::string server_cache::log_with(std::string_view latest) const {
  constexpr std::size_t kept = std::size_t{64} << 10;
  auto log = log_;
  if (!latest.empty() && !log.empty() && !log.ends_with('\n')) log += '\n';
  log += redact(latest);
  return log.erase(0, log.size() - std::min(log.size(), kept));
}

void server_cache::append_log(std::string_view latest) {
  if (latest.empty()) return;
  log_ = log_with(latest);
  if (io_->store && !key_.empty())
    io_->with_store([store = io_->store, key = key_, log = log_] { store->save_log(key, log); });
}

void server_cache::add_secrets(const std::vector<std::string>& secrets) {
  // A server can still print the token of its last launch, but not those of long ago.
  constexpr std::size_t older_kept = 64;
  std::erase_if(secrets_,
                [&](const auto& known) { return std::ranges::count(secrets, known) > 0; });
  secrets_.resize(std::min(secrets_.size(), older_kept));
  secrets_.insert(secrets_.begin(), secrets.begin(), secrets.end());
}

std::string server_cache::redact(std::string_view text) const {
  return configuration::redact(text, secrets_);
}

error server_cache::redact(error failure) const {
  if (secrets_.empty()) return failure;
  failure.message = redact(failure.message);
  const auto rpc = json_text::parse(redact(failure.rpc.text()));
  failure.rpc = rpc ? *rpc : json_text{};
  return failure;
}

void server_cache::in_cache(
    std::function<void(transports::tool_cache&, const std::string&)> task) const {
  if (!is_stored()) return;
  io_->with_store(
      [cache = io_->tool_cache, key = key_, task = std::move(task)] { task(*cache, key); });
}

}  // namespace troupe::actors
