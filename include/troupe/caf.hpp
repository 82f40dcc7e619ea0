#pragma once

// For applications on CAF 0.17. Its types are in these declarations, so they are kept for as long
// as Troupe is built on that version.

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include <caf/config.hpp>

#if CAF_MAJOR_VERSION != 0 || CAF_MINOR_VERSION != 17
#error "<troupe/caf.hpp> needs CAF 0.17, and the include path has another version"
#endif

#include <caf/error.hpp>
#include <caf/fwd.hpp>
#include <caf/replies_to.hpp>
#include <caf/typed_actor.hpp>
#include <troupe/chat.hpp>
#include <troupe/host.hpp>

namespace troupe {

/// Adds Troupe's message types to the configuration of a system that is yet to be created.
void add_message_types(caf::actor_system_config& system_config);

/// Runs Troupe's actors in `system`. Destroy the host before the system, and not inside an actor.
host start_host(caf::actor_system& system, config configuration, host_options options = {});

// -- scopes ---------------------------------------------------------------------------------------

/// Asks for `scope::call`. Request it with `caf::infinite`: CAF's own timeout would not cancel it.
struct call_tool {
  /// A catalog name, or with `server` that server's own name for the tool.
  std::string tool;
  json_text arguments;
  std::string server;
  /// As in `call_options`.
  milliseconds timeout{0};
  /// The sender's own number for the call, for `cancel_call`.
  std::uint64_t id = 0;
};

/// Cancels those calls of the same sender that have this `id`.
struct cancel_call {
  std::uint64_t id = 0;
};

/// Asks for `scope::tools`.
struct list_tools {};

/// The answer to `list_tools`.
struct tool_list {
  std::vector<tool> tools;
};

/// A `scope` as an actor.
using scope_actor =
    caf::typed_actor<caf::replies_to<call_tool>::with<result<tool_result>>,
                     caf::replies_to<list_tools>::with<tool_list>, caf::reacts_to<cancel_call>>;

/// Starts an actor that stands for `served`. It ends when that scope is closed or its host shuts
/// down, after answering its calls; CAF fails later requests with `request_receiver_down`. Ending
/// the actor cancels its calls and leaves the scope open.
scope_actor spawn_scope_actor(caf::actor_system& system, const scope& served);

// -- events ---------------------------------------------------------------------------------------

/// The event of `host::on_tools_changed`.
struct tools_changed {};

/// What `send_events` can send.
template <class T>
concept event_message = std::same_as<T, server_info> || std::same_as<T, tools_changed> ||
    std::same_as<T, notification> || std::same_as<T, list_change> ||
    std::same_as<T, resource_update>;

/// Any typed actor that handles `Event` converts to this.
template <event_message Event>
using listener = caf::typed_actor<caf::reacts_to<Event>>;

/// Sends `receiver` what the host's `on_...` for `Event` reports, in order, as in
/// `send_events<server_info>(host, receiver)`. Events wait in its mailbox, which has no bound. The
/// subscription holds a handle to it, so end the subscription before the system.
template <class Event>
subscription send_events(const host& source, const listener<Event>& receiver);

// -- chats ----------------------------------------------------------------------------------------

/// Asks for `chat::answer`.
struct answer_request {
  std::string request_id;
  chat_answer answer;
};

/// Asks for `chat::cancel`.
struct cancel_turns {};

/// Answers a prompt when its turn has ended.
using chat_actor = caf::typed_actor<caf::replies_to<chat_prompt>::with<result<turn_result>>,
                                    caf::reacts_to<answer_request>, caf::reacts_to<cancel_turns>>;

/// Starts an actor that stands for `served`, for as long as it has a handle or an open prompt.
chat_actor spawn_chat_actor(caf::actor_system& system, const chat& served);

/// Sends `receiver` what `chat::watch` reports, on the same terms as a host's events.
subscription send_events(const chat& source,
                         const caf::typed_actor<caf::reacts_to<chat_event>>& receiver,
                         watch_options options = {});

// -- serialisation --------------------------------------------------------------------------------

// Every message above has `inspect` for both directions.
// clang-format off
#define TROUPE_DETAIL_MESSAGES(X) \
  X(call_tool) X(cancel_call) X(tool_list) X(result<tool_result>) \
  X(server_info) X(notification) X(list_change) X(resource_update) \
  X(chat_prompt) X(answer_request) X(result<turn_result>) X(chat_event)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TROUPE_DECLARE_INSPECT(type)           \
  caf::error inspect(caf::serializer&, type&); \
  caf::error inspect(caf::deserializer&, type&);
// NOLINTEND(bugprone-macro-parentheses)
TROUPE_DETAIL_MESSAGES(TROUPE_DECLARE_INSPECT)
#undef TROUPE_DECLARE_INSPECT

}  // namespace troupe
