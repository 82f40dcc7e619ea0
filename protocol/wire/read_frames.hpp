#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/wire/frame.hpp"

namespace troupe::protocol {

/// Appends the frames in one line of text, whatever else it holds.
void read_frames(std::string line, std::size_t max_depth, std::vector<frame>& out);

using line_reader = decltype(&read_frames);

/// The frame for a message that cannot be read, judged by its two ends. `tail` may be empty.
frame lost_frame(frame::kind what, std::string detail, std::string_view head,
                 std::string_view tail);

/// How much of each end `lost_frame` looks at.
constexpr std::size_t lost_frame_context = 256;

}  // namespace troupe::protocol
