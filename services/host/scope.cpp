#include <troupe/scope.hpp>

#include "protocol/text/text.hpp"
#include "services/host/lists.hpp"
#include "services/host/runtime/runtime.hpp"

namespace troupe {
namespace {

/// The lists of the scope's own workspace, with what `convert` makes of them under its limits.
template <class T, class Convert>
pending<T> fetch_allowed(const scope::impl& asker, actors::fetch_lists wanted, Convert convert) {
  if (!asker.runtime->is_open(*asker.record))
    return asker.runtime->fail<T>({errc::cancelled, "cancelled: the scope was closed"});
  // Asking would start the server.
  if (!wanted.server.empty() && !asker.record->view.load()->allows_some_of(wanted.server))
    return asker.runtime->fail<T>(
        {errc::denied, "this scope may not use " + protocol::escape_line(wanted.server)});
  return asker.runtime->ask<T, std::vector<actors::server_list>>(
      asker.record->client->workspace, std::move(wanted),
      [record = asker.record, convert](const std::vector<actors::server_list>& lists) {
        return convert(lists, *record->view.load());
      });
}

}  // namespace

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

pending<resource_list> scope::resources(std::string server) const {
  return fetch_allowed<resource_list>(
      *impl_, {std::move(server), {list_kind::resources, list_kind::resource_templates}},
      [](std::vector<actors::server_list> lists, const protocol::scope_view& view) {
        std::erase_if(lists, [&](const auto& each) { return !view.allows(each.server); });
        return services::to_resources(lists);
      });
}

pending<std::vector<prompt>> scope::prompts(std::string server) const {
  return fetch_allowed<std::vector<prompt>>(
      *impl_, {std::move(server), {list_kind::prompts}},
      [](const std::vector<actors::server_list>& lists, const protocol::scope_view& view) {
        auto all = services::to_prompts(lists);
        std::erase_if(all,
                      [&](const prompt& each) { return !view.allows(each.server, each.name); });
        return all;
      });
}

pending<json_text> scope::read(std::string server, std::string_view uri,
                               call_options options) const {
  if (!impl_->record->view.load()->allows(server))
    return impl_->runtime->fail<json_text>(
        {errc::denied,
         "this scope may not read the resources of " + protocol::escape_line(server)});
  return impl_->runtime->call<json_text>(*impl_->record, std::move(server),
                                         {"resources/read", {}, services::read_params(uri)},
                                         std::move(options));
}

pending<json_text> scope::get_prompt(std::string server, std::string_view name,
                                     const string_map& arguments, call_options options) const {
  if (!impl_->record->view.load()->allows(server, name))
    return impl_->runtime->fail<json_text>({errc::denied, "this scope may not get the prompt " +
                                                              protocol::escape_line(name) + " of " +
                                                              protocol::escape_line(server)});
  return impl_->runtime->call<json_text>(
      *impl_->record, std::move(server),
      {"prompts/get", {}, services::prompt_params(name, arguments)}, std::move(options));
}

void scope::cancel_calls() const {
  if (is_open()) impl_->runtime->send(impl_->record->actor, actors::cancel_all_calls{});
}

scope scope::child(scope_options options) const {
  auto record = impl_->runtime->open_scope(impl_->record.get(), std::nullopt, std::move(options));
  return impl::make(impl_->runtime, std::move(record), true);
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
