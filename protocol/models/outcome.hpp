#pragma once

// What a model is told of a call, whatever its provider's format.

#include <string>
#include <string_view>
#include <vector>

#include <troupe/models.hpp>

namespace troupe::protocol {

struct model_image {
  std::string_view media_type;
  /// In base64.
  std::string data;
};

struct outcome_for_model {
  bool is_error = false;
  /// Valid UTF-8, and never blank.
  std::string text;
  std::vector<model_image> images;
};

/// Has only images that the provider takes. The text says what was cut or left out.
outcome_for_model describe_outcome(model_api api, const model_call& call,
                                   const result_limits& limits);

}  // namespace troupe::protocol
