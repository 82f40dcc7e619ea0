#include "actors/runtime/server/memory.hpp"

#include <algorithm>
#include <array>

#include "config/secrets/redact.hpp"

namespace troupe::actors {
namespace {

constexpr std::array<std::string_view, 3> era_names{"", "legacy", "modern"};

}  // namespace

void memory::recall(milliseconds max_age,
                    std::function<void(transports::server_memory)> done) const {
  if (!is_stored()) return done({});
  in_store([max_age, done = std::move(done)](transports::store& store, const std::string& key) {
    done(store.recall(key, max_age));
  });
}

std::optional<protocol::list_items> memory::adopt(const transports::server_memory& recalled) {
  if (const auto* name = std::ranges::find(era_names, recalled.era); name != era_names.end())
    era_ = static_cast<protocol::era>(name - era_names.begin());
  log_ = recalled.log;
  const auto tools = json_text::parse(recalled.tools);
  if (!tools) return std::nullopt;
  protocol::list_items definitions;
  for (const auto& tool : protocol::json_view{*tools}.elements())
    definitions.push_back(protocol::slice(*tools, tool.value));
  return definitions;
}

void memory::remember(protocol::era verdict) {
  if (std::exchange(era_, verdict) == verdict) return;
  in_store([verdict](transports::store& store, const std::string& key) {
    store.save_era(key, std::string{era_names.at(static_cast<std::size_t>(verdict))});
  });
}

void memory::remember(const protocol::tool_offer& offer) const {
  if (!is_stored()) return;
  std::string tools = "[";
  for (const auto& tool : offer.tools) {
    const auto text = tool.definition.text();
    if (tool.gate == 0 && redact(text) == text)
      tools.append(tools.size() > 1 ? "," : "").append(text);
  }
  in_store([tools = tools + ']', instructions = redact(offer.instructions)](
               transports::store& store, const std::string& key) {
    store.save_tools(key, tools, instructions);
  });
}

std::string memory::log_with(std::string_view latest) const {
  constexpr std::size_t kept = std::size_t{64} << 10;
  auto log = log_;
  if (!latest.empty() && !log.empty() && !log.ends_with('\n')) log += '\n';
  log += redact(latest);
  return log.erase(0, log.size() - std::min(log.size(), kept));
}

void memory::append_log(std::string_view latest) {
  if (latest.empty()) return;
  log_ = log_with(latest);
  in_store(
      [log = log_](transports::store& store, const std::string& key) { store.save_log(key, log); });
}

void memory::add_secrets(const std::vector<std::string>& secrets) {
  // A server can still print the token of its last launch, but not those of long ago.
  constexpr std::size_t older_kept = 64;
  std::erase_if(secrets_,
                [&](const auto& known) { return std::ranges::count(secrets, known) > 0; });
  secrets_.resize(std::min(secrets_.size(), older_kept));
  secrets_.insert(secrets_.begin(), secrets.begin(), secrets.end());
}

std::string memory::redact(std::string_view text) const {
  return configuration::redact(text, secrets_);
}

error memory::redact(error failure) const {
  if (secrets_.empty()) return failure;
  failure.message = redact(failure.message);
  const auto rpc = json_text::parse(redact(failure.rpc.text()));
  failure.rpc = rpc ? *rpc : json_text{};
  return failure;
}

void memory::in_store(std::function<void(transports::store&, const std::string&)> task) const {
  if (!is_stored()) return;
  outside_->with_store(
      [store = outside_->store, key = key_, task = std::move(task)] { task(*store, key); });
}

}  // namespace troupe::actors
