#include <cstdio>
#include <exception>

#include "apps/troupe/dispatch.hpp"

int main(int argc, char** argv) {
  try {
    return troupe::cli::run_program({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "error: %s\n", failure.what());
    return 1;
  }
}
