#pragma once

#include <utility>

#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// The members of a request's `params` that a server looks at, found in one pass. They point into
/// the text of `params`. Of two members with one key, the first counts.
struct request_params {
  request_params() = default;
  explicit request_params(json_view params) {
    for (const auto& [key, value] : params.members()) {
      auto* member = key.is("name")             ? &name
                     : key.is("arguments")      ? &arguments
                     : key.is("_meta")          ? &meta
                     : key.is("requestState")   ? &request_state
                     : key.is("inputResponses") ? &input_responses
                     : key.is("task")           ? &task
                                                : nullptr;
      if (member != nullptr && member->empty()) *member = value;
    }
  }

  json_view name, arguments, meta, request_state, input_responses, task;
};

/// A frame from a client with its envelope read. The transport makes it, and no later step scans
/// the envelope again. Copies share the text that the views point into.
struct incoming_message {
  explicit incoming_message(frame received)
      : source(std::move(received)), rpc(source.text), params(rpc.params) {}
  explicit incoming_message(json_text message)
      : incoming_message(frame{frame::kind::message, std::move(message)}) {}

  frame source;
  rpc_message rpc;
  request_params params;
};

}  // namespace troupe::protocol
