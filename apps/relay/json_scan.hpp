#pragma once

// Finds values in JSON without checking it, which the daemon does. Any bytes are safe to scan.

#include "apps/relay/buffer.hpp"

namespace troupe::relay {

/// The text of an object's first member with that key; empty if there is none.
text member(text object, text key);

/// Whether `value` is a string that is spelt like `content`, with or without escaped slashes.
bool is_string(text value, text content);

/// The messages of a line: the elements of a batch, or else the line itself.
class messages {
 public:
  explicit messages(text line);
  bool is_batch() const { return batch_; }
  bool next(text& message);

 private:
  text rest_;
  bool batch_;
};

/// The parts of a JSON-RPC message. Those that it lacks are empty.
struct envelope {
  explicit envelope(text message);

  bool is(text name) const { return is_string(method, name); }
  bool is_request() const { return !method.empty() && !id.empty(); }
  bool is_response() const { return method.empty() && !id.empty(); }

  text whole, id, method, params, result, error;
};

/// Appends `whole` with `replacement` in place of `part`, which lies within it.
void append_spliced(buffer& out, text whole, text part, text replacement);

/// Appends `content` as a JSON string.
void append_string(buffer& out, text content);

}  // namespace troupe::relay
