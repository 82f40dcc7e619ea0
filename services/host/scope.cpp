#include <troupe/scope.hpp>

#include "protocol/text/text.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe {

const std::string& scope::name() const {
  return impl_->record->name;
}

bool scope::is_open() const {
  return impl_->runtime->is_open(*impl_->record);
}

std::vector<tool> scope::tools() const {
  const auto [catalog, view] = services::runtime::tool_view_of(*impl_->record);
  return view->list(*catalog);
}

std::vector<tool> scope::search(std::string_view query, std::optional<std::size_t> limit) const {
  const auto [catalog, view] = services::runtime::tool_view_of(*impl_->record);
  return view->search(*catalog, query, limit);
}

std::vector<server_instructions> scope::instructions() const {
  const auto [catalog, view] = services::runtime::tool_view_of(*impl_->record);
  return view->instructions(*catalog);
}

pending<void> scope::select(std::vector<std::string> names) const {
  const auto& viewer = *impl_->record;
  return impl_->runtime->ask<void>(
      viewer.actor, actors::select_tools{std::move(names), viewer.client->snapshot_revision});
}

pending<tool_result> scope::start_call(tool_id tool, json_text arguments,
                                       call_options options) const {
  if (protocol::json_view{arguments}.is_null()) arguments = {};
  if (!arguments.empty() && !protocol::json_view{arguments}.is_object())
    return impl_->runtime->fail<tool_result>(
        {errc::usage, "a tool's arguments must be a JSON object"});
  if (impl_->record->is_refused)
    return impl_->runtime->fail<tool_result>(
        {errc::cancelled, "the scope \"" + protocol::escape_line(name()) +
                              "\" was never open: its parent is closed, or another has its name"});
  return impl_->runtime->call<tool_result>(
      *impl_->record, std::move(tool.server),
      {"tools/call", std::move(tool.own_name), std::move(arguments)}, std::move(options));
}

pending<tool_result> scope::start_call_with_tree(tool_id tool, const json& arguments,
                                                 call_options options) const {
  json_text text;
  try {
    text = json_text::from(arguments);
  } catch (const bad_result& refusal) {
    return impl_->runtime->fail<tool_result>(refusal.error());
  }
  return start_call(std::move(tool), std::move(text), std::move(options));
}

scope scope::open_child(std::string name, scope_options options) const {
  auto record =
      impl_->runtime->open_scope(impl_->record.get(), std::move(name), std::move(options));
  return impl::make(impl_->runtime, std::move(record));
}

void scope::close_tree() const {
  impl_->runtime->close_tree(*impl_->record);
}

void scope::close() const {
  impl_->runtime->close_scope(*impl_->record);
}

}  // namespace troupe
