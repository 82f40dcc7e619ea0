#pragma once

namespace troupe::keeper {

/// Whether the keeper's descendants together use more than `limit_kib` of memory and swap. Address
/// space that is only reserved does not count, nor do files that the kernel can read again.
bool uses_more_memory_than(long limit_kib);

}  // namespace troupe::keeper
