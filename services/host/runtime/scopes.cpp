// What a host keeps of its scopes: their names, descent, limits and views.

#include "actors/runtime/spawn.hpp"
#include "protocol/tools/names.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe::services {
namespace {

bool descends_from(const scope_record& child, const scope_record& ancestor) {
  return std::ranges::count(child.ancestors, ancestor.id) > 0;
}

/// Nothing if `options` set no limit.
std::optional<protocol::tool_filter> filter_of(const scope_options& options) {
  const auto spell_out = [](std::vector<std::string> patterns) {
    std::ranges::transform(patterns, patterns.begin(), protocol::as_catalog_pattern);
    return patterns;
  };
  protocol::tool_filter filter{protocol::as_limit(spell_out(options.allow)),
                               spell_out(options.deny)};
  if (!filter.allow && filter.deny.empty()) return std::nullopt;
  return filter;
}

void set_view(scope_record& record, protocol::scope_view view) {
  view.filters = record.filters;
  record.view = std::make_shared<protocol::scope_view>(std::move(view));
}

}  // namespace

std::shared_ptr<scope_record> runtime::open_scope(const scope_record* parent, std::string name,
                                                  scope_options options,
                                                  std::optional<actors::client_identity> client) {
  std::unique_lock lock{mutex_};
  const auto known = scopes_by_name_.find(name);
  const bool taken = known != scopes_by_name_.end();
  // Another's scope, or the child of one that has given up its hooks, would be freer than `parent`.
  const bool may_open = parent == nullptr || parent == main_scope_.get() ||
                        (parent->open && (!taken || descends_from(*known->second, *parent)));
  if (taken && may_open) {
    auto record = known->second;
    lock.unlock();
    narrow(*record, options);
    return record;
  }
  if (closing_ || !may_open)
    return std::make_shared<scope_record>(
        scope_record{.name = std::move(name),
                     .is_refused = !may_open,
                     .client = host_client_,
                     .view = std::make_shared<protocol::scope_view>()});

  auto record = std::make_shared<scope_record>(parent != nullptr ? *parent : scope_record{});
  if (parent != nullptr) record->ancestors.push_back(parent->id);
  record->id = endpoint_->next_ticket();
  record->name = std::move(name);
  record->open = true;
  record->owns_client = client && parent != nullptr && allows_own_workspace(*parent);
  if (parent == nullptr) record->client = host_client_;
  if (record->owns_client) record->client = spawn_client(*client);
  const auto& served_by = *record->client;
  if (auto filter = filter_of(options)) record->filters.push_back(std::move(*filter));
  if (options.approve) record->approvers.emplace(record->id, std::move(options.approve));
  set_view(*record, record->view ? *record->view : protocol::scope_view{});
  record->actor = track_lifetime(
      actors::spawn_scope(system_, {record->id, served_by.catalog, served_by.events, address_,
                                    *record->view, !record->approvers.empty(), scope_bytes_,
                                    cluster_ ? actors::workspace_actor{} : served_by.workspace}));
  scopes_by_name_.emplace(record->name, record);
  scopes_by_id_.emplace(record->id, record.get());
  return record;
}

void runtime::narrow(const scope_record& narrowed, const scope_options& options) {
  actors::narrow_scope order{filter_of(options), static_cast<bool>(options.approve)};
  if (!order.filter && !order.needs_approval) return;
  std::vector<actors::scope_actor> affected;
  std::unique_lock lock{mutex_};
  for (const auto& [id, record] : scopes_by_id_) {
    if (record != &narrowed && !descends_from(*record, narrowed)) continue;
    affected.push_back(record->actor);
    if (options.approve) record->approvers.emplace(narrowed.id, options.approve);
    if (!order.filter || std::ranges::count(record->filters, *order.filter) > 0) continue;
    record->filters.push_back(*order.filter);
    set_view(*record, *record->view);
  }
  lock.unlock();
  for (const auto& actor : affected) endpoint_->send(actor, order);
}

std::vector<scope_options> runtime::limits_of(const scope_record& limited) {
  std::vector<scope_options> all;
  const std::lock_guard lock{mutex_};
  all.reserve(limited.filters.size() + limited.approvers.size());
  for (const auto& filter : limited.filters)
    all.push_back({filter.allow.value_or(scope_options{}.allow), filter.deny});
  for (const auto& [id, hook] : limited.approvers) all.push_back({.approve = hook});
  return all;
}

pending<void> runtime::select(const scope_record& viewer, std::vector<std::string> names) {
  return ask<void>(viewer.actor,
                   actors::select_tools{std::move(names), viewer.client->snapshot_revision});
}

void runtime::close_scope(scope_record& closed) {
  std::unique_lock lock{mutex_};
  if (!closed.open || &closed == main_scope_.get()) return;
  closed.open = false;
  const auto hooks = std::exchange(closed.approvers, {});
  scopes_by_id_.erase(closed.id);
  scopes_by_name_.erase(closed.name);
  if (closed.owns_client) clients_.erase(closed.client->id);
  lock.unlock();
  endpoint_->send(closed.actor, actors::stop{});
  if (!closed.owns_client) return;
  close_tree(closed);
  stop_client(*closed.client);
}

void runtime::close_tree(scope_record& root) {
  close_scope(root);
  // One that is still open may have children meanwhile.
  for (;;) {
    std::vector<std::shared_ptr<scope_record>> below;
    std::unique_lock lock{mutex_};
    for (const auto& [name, record] : scopes_by_name_)
      if (descends_from(*record, root)) below.push_back(record);
    lock.unlock();
    for (const auto& record : below) close_scope(*record);
    if (below.empty()) return;
  }
}

bool runtime::is_open(const scope_record& asked) {
  const std::lock_guard lock{mutex_};
  return asked.open && !closing_;
}

std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>>
runtime::tool_view_of(const scope_record& viewer) {
  const std::lock_guard lock{mutex_};
  return {viewer.open ? viewer.client->tools : std::make_shared<protocol::catalog>(), viewer.view};
}

void runtime::on(actors::snapshot_published& published) {
  const std::lock_guard lock{mutex_};
  const auto& current = *published.current;
  const auto found = clients_.find(current.workspace);
  if (found == clients_.end()) return;
  found->second->snapshot_revision = current.revision;
  if (std::exchange(found->second->tools, current.tools) != current.tools) ++revision_;
}

void runtime::on(actors::view_changed& changed) {
  const std::lock_guard lock{mutex_};
  const auto found = scopes_by_id_.find(changed.scope);
  if (found == scopes_by_id_.end()) return;
  set_view(*found->second, std::move(changed.view));
  ++revision_;
}

}  // namespace troupe::services
