#pragma once

// Previews that follow each other differ only in their text and their uuid, so a run of them shares
// a row. That row is the last one's, with the texts of those before it in the member `earlier`.

#include <vector>

#include "transports/chat/transcripts.hpp"

namespace troupe::transports {

bool is_preview(const stored_event& event);

/// Makes `row` also hold `next`, if that continues its run and there is room. Gives whether it did.
bool extend_preview_run(stored_event& row, const stored_event& next);

/// The events in a row, oldest first, each byte for byte as it was added.
std::vector<stored_event> events_of_row(stored_event row);

}  // namespace troupe::transports
