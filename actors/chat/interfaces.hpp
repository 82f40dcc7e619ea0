#pragma once

// The chat actors, and which of them takes which message. Only the messages of `chat_service_actor`
// cross processes.

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "actors/caf/caf.hpp"
#include "actors/chat/services.hpp"

namespace troupe::actors {

// clang-format off

/// What a client sees of a chat manager, or of the router that stands for a cluster's managers.
using chat_service_actor = caf::typed_actor<
    answers<chat_command, chat_value>,
    takes<withdraw_command>>;

/// Knows which chats are open, hands each request to its chat, and limits the number of engines.
using chat_manager_actor = caf::typed_actor<
    answers<chat_command, chat_value>,
    takes<withdraw_command>,
    takes<struct io_done>,                // from the store's thread or the pool
    takes<struct conversation_idle>,      // a conversation has nothing to do, or has failed
    takes<struct chat_changed>,           // a conversation has changed the list of chats
    takes<struct engine_demand_changed>,  // a conversation's need of an engine has changed
    takes<struct close_chat>>;            // shut down

/// Owns one chat's turn, sequence numbers, transcript and waiting subscribers.
using conversation_actor = caf::typed_actor<
    answers<struct delegated_command, chat_value>,  // these four from the manager
    takes<struct requests_withdrawn>,
    takes<struct engine_decision>,
    takes<close_chat>,
    takes<struct engine_report>,          // from its engine actor, about a turn
    takes<struct engine_stopped>,         // its engine's process has ended
    takes<io_done>>;                      // from the store's thread

/// Supervises one chat's engine.
using chat_engine_actor = caf::typed_actor<
    takes<struct engine_command>,         // these two from its conversation
    takes<close_chat>,
    takes<engine_report>>;                // from the session, about an attempt

// clang-format on

/// Identifies an open request: its sender and its `chat_command::id`.
using request_key = std::pair<caf::actor_addr, std::uint64_t>;

/// A client's request that the manager has delegated. The conversation answers the client directly.
struct delegated_command {
  request_key key;
  chat_command command;
  /// The manager counts the copies of this pointer to know how many requests are open.
  std::shared_ptr<void> counter;
};

/// Nobody waits any more for the requests from `first` to `last`, inclusive.
struct requests_withdrawn {
  request_key first;
  request_key last;
};

struct conversation_idle {
  std::string chat;
  /// Tells the manager whether another request is already on its way to the conversation.
  std::uint64_t requests_received = 0;
  /// If set, the conversation cannot go on.
  std::optional<error> failure;
};

struct chat_changed {};

struct engine_demand_changed {
  std::string chat;
  protocol::engine_demand demand;
};

struct engine_decision {
  protocol::engine_slot_scheduler::decision decision;
};

struct close_chat {
  /// The error for the turns and requests that this cuts off.
  error cause;
};

inline error chats_ended() {
  return {errc::cancelled, "cancelled: Troupe is shutting down", delivery::may_have_run};
}

/// A turn for the engine to run.
struct engine_task {
  turn_setup setup;
  chat_prompt prompt;
};

struct engine_command {
  std::uint64_t turn = 0;
  std::variant<chat_op::cancel, engine_task, std::pair<chat_request, chat_answer>> what;
};

struct engine_report {
  /// An attempt on the way to the engine actor, and a turn on the way from it.
  std::uint64_t about = 0;
  engine_event event;
};

struct engine_stopped {};

/// Work on another thread has finished.
struct io_done {
  /// Runs in the actor that started the work.
  std::function<void()> then;
};

chat_manager_actor spawn_chat_manager(caf::actor_system& system, std::shared_ptr<chat_io> io);
/// `interruption` is why the chat's last conversation actor could not finish its turn, if known.
conversation_actor spawn_conversation(caf::actor_system& system, std::shared_ptr<chat_io> io,
                                      chat_manager_actor manager, std::string id,
                                      std::optional<error> interruption);
chat_engine_actor spawn_chat_engine(caf::actor_system& system, std::shared_ptr<chat_io> io,
                                    conversation_actor conversation);

/// Lets a system exchange the messages of `chat_service_actor` with other processes.
void add_chat_message_types(caf::actor_system_config& system_config);

}  // namespace troupe::actors
