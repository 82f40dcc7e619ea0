#include "services/server/definition/local_server_impl.hpp"

namespace troupe {

using serving::primitive_kind;

namespace {

std::size_t slot(primitive_kind kind) {
  return static_cast<std::size_t>(kind);
}

protocol::served_list list_of(primitive_kind kind) {
  if (kind == primitive_kind::tool) return protocol::served_list::tools;
  if (kind == primitive_kind::prompt) return protocol::served_list::prompts;
  return protocol::served_list::resources;
}

}  // namespace

void local_server::impl::add(serving::registered_handler made) {
  const auto shared = std::make_shared<const serving::registered_handler>(std::move(made));
  put(shared->kind, shared->key, shared);
}

bool local_server::impl::remove(primitive_kind kind, const std::string& key) {
  if (!find(kind, key)) return false;
  put(kind, key, nullptr);
  return true;
}

void local_server::impl::put(primitive_kind kind, const std::string& key,
                             serving::handler_ptr value) {
  const bool needs_entry = value || (base_ && base_->find(kind, key));
  {
    const std::scoped_lock lock{mutex_};
    if (retired_) return;
    // The old handler's destructor is the host's code, so it runs with `value`'s, after the lock.
    tables_.at(slot(kind))[key].swap(value);
    if (!needs_entry) tables_.at(slot(kind)).erase(key);
  }
  for (const auto& listener : listeners()) listener->list_changed(list_of(kind));
}

void local_server::impl::add_setup(setup function) {
  const std::scoped_lock lock{mutex_};
  setups_.push_back(std::move(function));
}

void local_server::impl::announce_update(const std::string& uri) {
  for (const auto& listener : listeners()) listener->resource_updated(uri);
}

serving::handler_ptr local_server::impl::find(primitive_kind kind, const std::string& key) const {
  {
    const std::scoped_lock lock{mutex_};
    const auto& table = tables_.at(slot(kind));
    if (const auto found = table.find(key); found != table.end()) return found->second;
  }
  return base_ ? base_->find(kind, key) : nullptr;
}

serving::handler_table local_server::impl::list(primitive_kind kind) const {
  auto inherited = base_ ? base_->list(kind) : serving::handler_table{};
  std::unique_lock lock{mutex_};
  auto all = tables_.at(slot(kind));
  lock.unlock();
  all.merge(inherited);
  std::erase_if(all, [](const auto& entry) { return !entry.second; });
  return all;
}

std::vector<local_server::impl::setup> local_server::impl::setups() const {
  auto all = base_ ? base_->setups() : std::vector<setup>{};
  const std::scoped_lock lock{mutex_};
  all.insert(all.end(), setups_.begin(), setups_.end());
  return all;
}

void local_server::impl::watch(
    const std::weak_ptr<serving::local_server_change_listener>& listener) {
  if (base_) base_->watch(listener);
  const std::scoped_lock lock{mutex_};
  std::erase_if(listeners_, [](const auto& known) { return known.expired(); });
  listeners_.push_back(listener);
}

std::vector<std::shared_ptr<serving::local_server_change_listener>> local_server::impl::listeners()
    const {
  std::vector<std::shared_ptr<serving::local_server_change_listener>> alive;
  const std::scoped_lock lock{mutex_};
  for (const auto& known : listeners_)
    if (auto listener = known.lock()) alive.push_back(std::move(listener));
  return alive;
}

void local_server::impl::retire() {
  decltype(tables_) dropped;
  const std::scoped_lock lock{mutex_};
  retired_ = true;
  dropped.swap(tables_);
}

local_server::local_server(server_spec spec)
    : impl_(std::make_shared<impl>(std::move(spec), nullptr)) {}

const server_spec& local_server::spec() const {
  return impl_->spec;
}

local_server& local_server::add_tool(const tool_spec& spec, handler run) {
  impl_->add(serving::make_handler(spec, std::move(run)));
  return *this;
}

local_server& local_server::add_resource(const resource_spec& spec, handler read) {
  impl_->add(serving::make_handler(spec, std::move(read)));
  return *this;
}

local_server& local_server::add_resource_template(const resource_template_spec& spec,
                                                  handler read) {
  impl_->add(serving::make_handler(spec, std::move(read)));
  return *this;
}

local_server& local_server::add_prompt(const prompt_spec& spec, handler get) {
  impl_->add(serving::make_handler(spec, std::move(get)));
  return *this;
}

bool local_server::remove_tool(const std::string& name) {
  return impl_->remove(primitive_kind::tool, name);
}

bool local_server::remove_resource(const std::string& uri) {
  return impl_->remove(primitive_kind::resource, uri);
}

bool local_server::remove_resource_template(const std::string& uri_template) {
  return impl_->remove(primitive_kind::resource_template, uri_template);
}

bool local_server::remove_prompt(const std::string& name) {
  return impl_->remove(primitive_kind::prompt, name);
}

void local_server::resource_updated(const std::string& uri) const {
  impl_->announce_update(uri);
}

local_server& local_server::for_each_client(std::function<void(local_server&)> setup) {
  impl_->add_setup(std::move(setup));
  return *this;
}

}  // namespace troupe
