#pragma once

#include <caf/fwd.hpp>

namespace troupe::actors {

/// Replaces CAF's handlers for unexpected messages and for exceptions, which print to stdout.
void silence_default_handlers(caf::scheduled_actor* self);

}  // namespace troupe::actors
