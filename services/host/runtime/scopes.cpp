// Keeps the table of a host's open scopes, with their names, ancestors and limits.

#include "protocol/tools/names.hpp"
#include "services/host/runtime/runtime.hpp"
#include "services/server/calling_scope.hpp"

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

void add_filter(scope_record& record, const std::optional<protocol::tool_filter>& filter) {
  const auto current = record.view.load();
  if (!filter || std::ranges::count(current->filters, *filter) > 0) return;
  auto narrower = std::make_shared<protocol::scope_view>(*current);
  narrower->filters.push_back(*filter);
  record.view = std::move(narrower);
}

auto handle_for_handlers(const std::weak_ptr<runtime>& owner,
                         const std::weak_ptr<scope_record>& record) {
  return std::make_shared<protocol::calling_scope>(
      protocol::calling_scope{[owner, record]() -> std::optional<scope> {
        auto [running, state] = std::pair{owner.lock(), record.lock()};
        if (!running || !state) return std::nullopt;
        return scope::impl::make(std::move(running), std::move(state));
      }});
}

}  // namespace

std::shared_ptr<scope_record> runtime::open_scope(const scope_record* parent,
                                                  std::optional<std::string> name,
                                                  scope_options options,
                                                  std::optional<actors::client_identity> client) {
  std::unique_lock lock{mutex_};
  const auto known = name ? scopes_by_name_.find(*name) : scopes_by_name_.end();
  const bool taken = known != scopes_by_name_.end();
  // The result must be at least as limited as `parent`. A scope of that name elsewhere in the tree
  // is not, and neither is the child of a closed scope, which has dropped its hooks.
  const bool may_open = parent == nullptr || parent == main_scope_.get() ||
                        (parent->open && (!taken || descends_from(*known->second, *parent)));
  if (taken && may_open) {
    auto reopened = known->second;
    lock.unlock();
    narrow(*reopened, options);
    return reopened;
  }
  auto record = std::make_shared<scope_record>();
  record->is_named = name.has_value();
  record->name = std::move(name).value_or("");
  record->client = host_client_;
  record->is_refused = !may_open;
  if (closing_ || !may_open) return record;

  record->id = next_ticket();
  if (parent != nullptr) {
    record->ancestors = parent->ancestors;
    record->ancestors.push_back(parent->id);
    record->view = parent->view.load();
    record->approvers = parent->approvers;
    record->owns_client = client && allows_own_workspace(*parent);
    record->client = record->owns_client ? spawn_client(*client) : parent->client;
  }
  add_filter(*record, filter_of(options));
  if (options.approve) record->approvers.emplace(record->id, std::move(options.approve));
  record->for_handlers = handle_for_handlers(weak_from_this(), record);
  spawn_scope(*record);
  record->open = true;
  if (record->is_named) scopes_by_name_.emplace(record->name, record);
  scopes_by_id_.emplace(record->id, record);
  return record;
}

void runtime::narrow(const scope_record& narrowed, const scope_options& options) {
  actors::narrow_scope order{filter_of(options), static_cast<bool>(options.approve)};
  if (!order.filter && !order.needs_approval) return;
  std::vector<actors::scope_actor> affected;
  std::unique_lock lock{mutex_};
  for (const auto& [id, record] : scopes_by_id_) {
    if (record.get() != &narrowed && !descends_from(*record, narrowed)) continue;
    affected.push_back(record->actor);
    if (options.approve) record->approvers.emplace(narrowed.id, options.approve);
    add_filter(*record, order.filter);
  }
  lock.unlock();
  for (const auto& actor : affected) send(actor, order);
}

std::vector<scope_options> runtime::limits_of(const scope_record& limited) {
  std::vector<scope_options> all;
  const std::lock_guard lock{mutex_};
  const auto view = limited.view.load();
  all.reserve(view->filters.size() + limited.approvers.size());
  for (const auto& filter : view->filters)
    all.push_back({filter.allow.value_or(scope_options{}.allow), filter.deny});
  for (const auto& [id, hook] : limited.approvers) all.push_back({.approve = hook});
  return all;
}

void runtime::close_scope(scope_record& closed) {
  std::unique_lock lock{mutex_};
  if (!closed.open || &closed == main_scope_.get()) return;
  closed.open = false;
  const auto hooks = std::exchange(closed.approvers, {});
  scopes_by_id_.erase(closed.id);
  if (closed.is_named) scopes_by_name_.erase(closed.name);
  lock.unlock();
  send(closed.actor, actors::stop{});
  if (!closed.owns_client) return;
  close_tree(closed);
  stop_client(*closed.client);
}

void runtime::close_tree(scope_record& root) {
  close_scope(root);
  // Another thread may give a descendant more children until that is closed.
  for (;;) {
    const auto below = open_scopes(&root);
    if (below.empty()) return;
    for (const auto& record : below) close_scope(*record);
  }
}

std::vector<std::shared_ptr<scope_record>> runtime::open_scopes(const scope_record* below) {
  std::vector<std::shared_ptr<scope_record>> found;
  const std::lock_guard lock{mutex_};
  for (const auto& [id, record] : scopes_by_id_)
    if (below == nullptr || descends_from(*record, *below)) found.push_back(record);
  return found;
}

std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>>
runtime::tool_view_of(const scope_record& viewer) {
  return {viewer.open ? viewer.client->tools.load() : std::make_shared<protocol::catalog>(),
          viewer.view.load()};
}

void runtime::on(actors::view_changed& changed) {
  const std::lock_guard lock{mutex_};
  const auto found = scopes_by_id_.find(changed.scope);
  if (found == scopes_by_id_.end()) return;
  // The actor may not have heard of the latest filter yet.
  changed.view.filters = found->second->view.load()->filters;
  found->second->view = std::make_shared<protocol::scope_view>(std::move(changed.view));
  ++revision_;
}

}  // namespace troupe::services
