#pragma once

// The map of chats: which actor takes which message. Only those between a client and a desk cross
// processes. They are plain messages with tickets, as CAF never fails a request to a dead peer.

#include <cstdint>
#include <functional>
#include <memory>

#include "actors/caf/caf.hpp"
#include "actors/chat/services.hpp"

namespace troupe::actors {

// clang-format off

using chat_client_actor = caf::typed_actor<
    takes<struct chat_reply>>;

/// Knows which chats are open, and sees that each request gets one reply.
using chat_manager_actor = caf::typed_actor<
    takes<struct chat_order>,     // from a client, which is its sender
    takes<chat_reply>,            // from a stream or a pool, on its way to the client
    takes<struct conversation_idle>, // a stream has nothing to do
    takes<struct engine_demand_changed>, // a stream's need of an engine has changed
    takes<struct close_chat>>;    // shut down

/// Owns one chat's turn, sequence numbers, transcript and waiting subscribers.
using conversation_actor = caf::typed_actor<
    takes<chat_order>,            // from the desk
    takes<struct engine_report>,  // from its engine, about a turn
    takes<struct engine_stopped>, // its engine's process has ended
    takes<struct engine_decision>, // from the desk, which limits the engines
    takes<struct store_done>,     // from the store's thread
    takes<close_chat>>;           // from the desk

/// Supervises one chat's engine.
using chat_engine_actor = caf::typed_actor<
    takes<struct engine_command>,   // from its stream
    takes<engine_report>,         // from the link, about an attempt
    takes<close_chat>>;           // it has been idle for long enough

// clang-format on

struct chat_order {
  std::uint64_t ticket = 0;
  chat_command command;
};

struct chat_reply {
  std::uint64_t ticket = 0;
  chat_outcome outcome;
};

struct conversation_idle {
  std::string chat;
  /// If set, it cannot go on, and this is the answer to whatever is still open.
  std::optional<error> failure;
};

struct engine_demand_changed {
  std::string chat;
  protocol::engine_demand demand;
};

struct engine_decision {
  protocol::engine_pool::decision decision;
};

struct close_chat {
  /// For the turns that it cuts off.
  error cause;
};

struct engine_stopped {};

struct engine_task {
  transports::chat_record chat;
  chat_prompt prompt;
  chat_origin from;
};

struct engine_command {
  std::uint64_t turn = 0;
  std::variant<chat_op::cancel, engine_task, std::pair<chat_request, chat_answer>> what;
};

struct engine_report {
  std::uint64_t about = 0;
  engine_event event;
};

struct store_done {
  /// Runs in the actor that asked.
  std::function<void()> then;
};

chat_manager_actor spawn_chat_manager(caf::actor_system& system, std::shared_ptr<chat_services> io);
/// `interruption` is why the chat's last stream could not finish its turn, if that is known.
conversation_actor spawn_conversation(caf::actor_system& system, std::shared_ptr<chat_services> io,
                                      chat_manager_actor manager, std::string id,
                                      std::optional<error> interruption);
chat_engine_actor spawn_chat_engine(caf::actor_system& system, std::shared_ptr<chat_services> io,
                                    conversation_actor conversation);

/// Lets a system receive orders and replies from other processes.
void add_chat_message_types(caf::actor_system_config& system_config);

}  // namespace troupe::actors
