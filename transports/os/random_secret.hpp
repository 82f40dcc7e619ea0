#pragma once

#include <string>

namespace troupe::transports {

/// 128 random bits as hexadecimal digits, for ids that nobody may guess.
std::string random_secret();

}  // namespace troupe::transports
