#pragma once

#include <string_view>

#include "protocol/json/view.hpp"

namespace troupe::protocol {

constexpr std::string_view sampling_method = "sampling/createMessage";

/// Whether a server's request needs the client's capability `sampling.tools`.
inline bool samples_with_tools(std::string_view method, json_view params) {
  const auto is_given = [](json_view value) { return !value.empty() && !value.is_null(); };
  return method == sampling_method && (is_given(params["tools"]) || is_given(params["toolChoice"]));
}

}  // namespace troupe::protocol
