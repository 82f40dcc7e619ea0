#pragma once

// Which messages can go to another process. Serialisers are slow to compile, so each group of
// actors lists only the messages that need one, in its `serialize.cpp`.

#include <array>
#include <cstdint>
#include <span>

#include "actors/caf/any_message.hpp"
#include "actors/caf/codec.hpp"

namespace troupe::actors {

/// Writes and reads the messages of one type.
struct message_codec {
  const message_type* type;
  void (*write)(codec::writer& out, const any_message& message);
  any_message (*read)(codec::reader& in);
};

template <class Message>
constexpr message_codec codec_of() {
  return {&message_type_of<Message>,
          [](codec::writer& out, const any_message& message) { out.put(*message.find<Message>()); },
          [](codec::reader& in) {
            any_message message{Message{}};
            in.fill(*message.find<Message>());
            return message;
          }};
}

/// Writing searches a list from its start, so name the most frequent messages first.
template <class... Messages>
inline constexpr std::array<message_codec, sizeof...(Messages)> codecs_of{codec_of<Messages>()...};

/// On the wire, a message is its group, its position in that group's list, and its fields.
enum class message_group : std::uint8_t { runtime, cluster, chat };

/// Lets a system exchange the messages of a group with other processes. All systems of a process
/// must give the same `codecs` for a group.
void add_remote_messages(caf::actor_system_config& system_config, message_group group,
                         std::span<const message_codec> codecs);

/// Whether `message` is in a list that has been added.
bool is_remote_message(const any_message& message);

}  // namespace troupe::actors
