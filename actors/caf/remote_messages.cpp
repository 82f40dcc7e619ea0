#include "actors/caf/remote_messages.hpp"

#include <atomic>
#include <optional>

#include <caf/deserializer.hpp>
#include <caf/serializer.hpp>

#include "actors/caf/add_type.hpp"

namespace troupe::actors {
namespace {

/// A group's list. It is atomic because one system can start while another writes messages.
class message_codec_list {
 public:
  void set(std::span<const message_codec> codecs) {
    first_ = codecs.data();
    size_ = codecs.size();
  }

  std::span<const message_codec> get() const {
    const std::size_t size = size_;
    return {first_.load(), size};
  }

 private:
  std::atomic<const message_codec*> first_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
};

std::array<message_codec_list, static_cast<std::size_t>(message_group::chat) + 1> codecs_by_group;

struct codec_position {
  std::uint8_t group = 0;
  std::uint8_t index = 0;
};

std::optional<codec_position> position_of(const message_type* type) {
  for (std::size_t group = 0; group < codecs_by_group.size(); ++group) {
    const auto codecs = codecs_by_group[group].get();
    for (std::size_t index = 0; index < codecs.size(); ++index)
      if (codecs[index].type == type)
        return codec_position{static_cast<std::uint8_t>(group), static_cast<std::uint8_t>(index)};
  }
  return std::nullopt;
}

/// Null if there is none.
const message_codec* codec_at(codec_position at) {
  if (at.group >= codecs_by_group.size()) return nullptr;
  const auto codecs = codecs_by_group[at.group].get();
  return at.index < codecs.size() ? &codecs[at.index] : nullptr;
}

}  // namespace

void add_remote_messages(caf::actor_system_config& system_config, message_group group,
                         std::span<const message_codec> codecs) {
  codecs_by_group[static_cast<std::size_t>(group)].set(codecs);
  add_type<any_message>(system_config, "troupe::message");
}

bool is_remote_message(const any_message& message) {
  return position_of(message.type()).has_value();
}

caf::error inspect(caf::serializer& sink, any_message& message) {
  const auto position = position_of(message.type());
  if (!position) return caf::sec::unknown_type;
  codec::writer out{sink};
  out.put(*position);
  codec_at(*position)->write(out, message);
  return out.failure;
}

caf::error inspect(caf::deserializer& source, any_message& message) {
  codec::reader in{source};
  const auto* found = codec_at(in.take<codec_position>());
  if (found == nullptr) return caf::sec::unknown_type;
  message = found->read(in);
  return in.failure;
}

}  // namespace troupe::actors
