#pragma once

#include <string>

#include "protocol/text/spliced_text.hpp"

namespace troupe::protocol {

/// A message for a client, with what a transport needs to know to put it on the right stream.
struct outgoing_message {
  /// Without line breaks. Empty if all there is to tell is that a request was cancelled. Only a
  /// result is ever in more than one part.
  spliced_text text;
  /// The `id_key` of the id of the request that it belongs to, if any.
  std::string request;
  bool ends_request = false;
  /// Set for an error.
  int error_code = 0;
  /// Set if the session keeps the call for a retry with this `requestState`.
  std::string request_state;
};

}  // namespace troupe::protocol
