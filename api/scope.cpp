// The public `scope`, and the runtime's records behind it.

#include <troupe/scope.hpp>

#include "actors/runtime/spawn.hpp"
#include "api/runtime.hpp"

namespace troupe::api {
namespace {

bool descends_from(const scope_record& child, const scope_record& ancestor) {
  return std::ranges::count(child.ancestors, ancestor.id) > 0;
}

void set_view(scope_record& record, protocol::scope_view view) {
  view.filters = record.filters;
  record.view = std::make_shared<protocol::scope_view>(std::move(view));
}

}  // namespace

std::shared_ptr<scope_record> runtime::open_scope(const scope_record* parent, std::string name,
                                                  scope_options options) {
  std::unique_lock lock{mutex_};
  const auto known = scopes_by_name_.find(name);
  const bool taken = known != scopes_by_name_.end();
  // Another's scope, or the child of one that has given up its hooks, would be freer than `parent`.
  const bool may_open = parent == nullptr || parent == main_scope_.get() ||
                        (parent->open && (!taken || descends_from(*known->second, *parent)));
  if (taken && may_open) {
    auto record = known->second;
    lock.unlock();
    narrow(*record, std::move(options));
    return record;
  }
  if (closing_ || !may_open)
    return std::make_shared<scope_record>(
        scope_record{.name = std::move(name), .view = std::make_shared<protocol::scope_view>()});

  auto record = std::make_shared<scope_record>(parent != nullptr ? *parent : scope_record{});
  if (parent != nullptr) record->ancestors.push_back(parent->id);
  record->id = port_->next_ticket();
  record->name = std::move(name);
  record->open = true;
  if (options.allow || !options.deny.empty())
    record->filters.push_back({std::move(options.allow), std::move(options.deny)});
  if (options.approve) record->approvers.emplace(record->id, std::move(options.approve));
  set_view(*record, record->view ? *record->view : protocol::scope_view{});
  record->actor =
      counted(actors::spawn_scope(system_, {record->id, catalog_, events_, address_, *record->view,
                                            !record->approvers.empty(), scope_bytes_}));
  scopes_by_name_.emplace(record->name, record);
  scopes_by_id_.emplace(record->id, record.get());
  return record;
}

void runtime::narrow(const scope_record& narrowed, scope_options options) {
  actors::narrow_scope order{{}, static_cast<bool>(options.approve)};
  if (options.allow || !options.deny.empty())
    order.filter = {std::move(options.allow), std::move(options.deny)};
  if (!order.filter && !order.needs_approval) return;
  std::vector<actors::scope_actor> affected;
  std::vector<approver> replaced;
  std::unique_lock lock{mutex_};
  for (const auto& [id, record] : scopes_by_id_) {
    if (record != &narrowed && !descends_from(*record, narrowed)) continue;
    affected.push_back(record->actor);
    if (options.approve)
      replaced.push_back(std::exchange(record->approvers[narrowed.id], options.approve));
    if (!order.filter || std::ranges::count(record->filters, *order.filter) > 0) continue;
    record->filters.push_back(*order.filter);
    set_view(*record, *record->view);
  }
  lock.unlock();
  for (const auto& actor : affected) port_->send(actor, order);
}

std::vector<scope_options> runtime::limits_of(const scope_record& limited) {
  std::vector<scope_options> all;
  const std::lock_guard lock{mutex_};
  all.reserve(limited.filters.size() + limited.approvers.size());
  for (const auto& filter : limited.filters) all.push_back({filter.allow, filter.deny});
  for (const auto& [id, hook] : limited.approvers) all.push_back({.approve = hook});
  return all;
}

pending<void> runtime::select(const scope_record& viewer, std::vector<std::string> names) {
  return ask<void>(viewer.actor, actors::select_tools{std::move(names), snapshot_revision_});
}

void runtime::close_scope(scope_record& closed) {
  std::unique_lock lock{mutex_};
  if (!closed.open || &closed == main_scope_.get()) return;
  closed.open = false;
  const auto hooks = std::exchange(closed.approvers, {});
  scopes_by_id_.erase(closed.id);
  scopes_by_name_.erase(closed.name);
  lock.unlock();
  port_->send(closed.actor, actors::stop{});
}

void runtime::close_gateways() {
  std::unique_lock lock{mutex_};
  io_ = nullptr;
  const auto farewells = std::exchange(farewells_, {});
  lock.unlock();
  for (const auto& farewell : farewells)
    if (const auto close = farewell.lock()) (*close)();
}

std::pair<actors::shared<protocol::catalog>, actors::shared<protocol::scope_view>>
runtime::sight_of(const scope_record& viewer) {
  const std::lock_guard lock{mutex_};
  return {viewer.open ? tools_ : std::make_shared<protocol::catalog>(), viewer.view};
}

void runtime::on(actors::snapshot_published& published) {
  const std::lock_guard lock{mutex_};
  snapshot_revision_ = published.current->revision;
  if (std::exchange(tools_, published.current->tools) != published.current->tools) ++revision_;
}

void runtime::on(actors::view_changed& changed) {
  const std::lock_guard lock{mutex_};
  const auto found = scopes_by_id_.find(changed.scope);
  if (found == scopes_by_id_.end()) return;
  set_view(*found->second, std::move(changed.view));
  ++revision_;
}

template <class T>
pending<T> runtime::call(const scope_record& caller, std::string server,
                         protocol::call_request request, call_options options) {
  const auto ticket = port_->next_ticket();
  auto op = std::make_shared<operation<T>>(continuations_);
  op->on_cancel = [weak = weak_from_this(), actor = caller.actor, ticket] {
    if (const auto self = weak.lock()) self->port_->send(actor, actors::cancel_call{ticket});
  };
  request.wants_progress = static_cast<bool>(options.on_progress);
  if (request.wants_progress) {
    const std::lock_guard lock{mutex_};
    progress_[ticket] = std::make_shared<progress_relay>(std::make_shared<lane>(runner_),
                                                         std::move(options.on_progress));
  }
  const auto conclude = [this, op, ticket,
                         relayed = request.wants_progress](result<json_text> answer) {
    auto outcome = answer ? result<T>{T{std::move(*answer)}} : answer.error();
    if (!relayed) return op->complete(std::move(outcome));
    std::unique_lock lock{mutex_};
    const auto relay = std::move(progress_.extract(ticket).mapped());
    lock.unlock();
    relay->finish([op, outcome = std::move(outcome)] { op->complete(outcome); });
  };
  port_->request<json_text>(caller.actor, ticket,
                            actors::call{ticket, std::move(server), std::move(request),
                                         options.timeout, snapshot_revision_},
                            conclude);
  return pending<T>{std::move(op)};
}

template pending<json_text> runtime::call(const scope_record&, std::string, protocol::call_request,
                                          call_options);

void runtime::on(actors::call_progress& update) {
  std::unique_lock lock{mutex_};
  const auto found = progress_.find(update.ticket);
  if (found == progress_.end()) return;
  const auto relay = found->second;
  lock.unlock();
  relay->report(std::move(update.report));
}

void runtime::on(actors::approval_wanted& wanted) {
  std::unique_lock lock{mutex_};
  const auto found = scopes_by_id_.find(wanted.scope);
  if (found == scopes_by_id_.end()) return;
  const auto& asker = *found->second;
  auto hooks = std::make_shared<std::vector<approver>>();
  for (const auto& [owner, hook] : asker.approvers) hooks->push_back(hook);
  auto request = std::make_shared<approval_request>(
      approval_request{asker.name, std::move(wanted.tool), std::move(wanted.arguments)});
  auto actor = asker.actor;
  lock.unlock();
  seek_approval(std::move(hooks), 0, std::move(request), {wanted.scope, wanted.ticket}, actor);
}

void runtime::seek_approval(actors::shared<std::vector<approver>> hooks, std::size_t next,
                            actors::shared<approval_request> request,
                            open_responses<bool>::key asked, const actors::scope_actor& asker) {
  auto respond = approvals_->open(asked, [=, self = shared_from_this()](result<bool> verdict) {
    if (verdict && *verdict && next + 1 < hooks->size())
      self->seek_approval(hooks, next + 1, request, asked, asker);
    else
      self->port_->send(asker, actors::approval_given{asked.second, std::move(verdict)});
  });
  runner_->post(
      [hooks = std::move(hooks), next, request = std::move(request), respond = std::move(respond)] {
        if (!respond.withdrawn()) hooks->at(next)(*request, respond);
      });
}

void runtime::on(actors::approval_withdrawn& withdrawn) {
  approvals_->withdraw({withdrawn.scope, withdrawn.ticket}, {withdrawn.scope, withdrawn.ticket});
}

}  // namespace troupe::api

namespace troupe {

const std::string& scope::name() const {
  return impl_->record->name;
}

std::vector<tool> scope::tools() const {
  const auto [catalog, view] = impl_->runtime->sight_of(*impl_->record);
  return view->list(*catalog);
}

std::vector<tool> scope::search(std::string_view query) const {
  const auto [catalog, view] = impl_->runtime->sight_of(*impl_->record);
  return view->search(*catalog, query);
}

std::vector<server_instructions> scope::instructions() const {
  const auto [catalog, view] = impl_->runtime->sight_of(*impl_->record);
  return view->instructions(*catalog);
}

pending<void> scope::select(std::vector<std::string> names) const {
  return impl_->runtime->select(*impl_->record, std::move(names));
}

pending<tool_result> scope::start_call(tool_id tool, json_text arguments,
                                       call_options options) const {
  if (protocol::json_view{arguments}.is_null()) arguments = {};
  if (!arguments.empty() && !protocol::json_view{arguments}.is_object())
    return impl_->runtime->fail<tool_result>(
        {errc::usage, "a tool's arguments must be a JSON object"});
  return impl_->runtime->call<tool_result>(
      *impl_->record, std::move(tool.server),
      {"tools/call", std::move(tool.own_name), std::move(arguments)}, std::move(options));
}

scope scope::open_child(std::string name, scope_options options) const {
  auto record =
      impl_->runtime->open_scope(impl_->record.get(), std::move(name), std::move(options));
  return scope{std::make_shared<impl>(impl{impl_->runtime, std::move(record)})};
}

void scope::close() const {
  impl_->runtime->close_scope(*impl_->record);
}

}  // namespace troupe
