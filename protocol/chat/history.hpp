#pragma once

#include <string>
#include <vector>

#include <troupe/chat_message.hpp>

namespace troupe::protocol {

/// Writes a conversation as text, for an engine that cannot resume it. The text has the prompts,
/// the replies, and the beginning of each call and result. It is at most about 200 KB.
class chat_history_text_writer {
 public:
  /// Returns false once there is no room for more.
  bool add_earlier_turn(const std::vector<chat_message>& messages);

  /// Empty if no turn was added.
  std::string text() const;

 private:
  std::string turns_;
  bool is_cut_ = false;
};

}  // namespace troupe::protocol
