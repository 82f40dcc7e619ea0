# Precompiled headers that the layers share. `std` has the standard library, `caf` adds CAF, and
# `cold` is `std` for the layers that are optimised less, as g++ needs the same flags on both sides.
# -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns them off, as tools that are built on Clang need.

set(TROUPE_COLD_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-O1>)

# Clang's precompiled headers record paths and times, which defeats ccache, so only g++ gets them.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(headers algorithm array atomic charconv chrono deque filesystem functional map memory mutex
              optional set span string string_view unordered_map variant vector)
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  set(empty_source "${PROJECT_BINARY_DIR}/precompiled_headers.cpp")
  file(CONFIGURE OUTPUT "${empty_source}" CONTENT "")
  foreach(target IN ITEMS troupe_precompiled_std troupe_precompiled_caf troupe_precompiled_cold)
    add_library(${target} OBJECT "${empty_source}")
    target_precompile_headers(${target} PRIVATE ${headers})
  endforeach()
  target_precompile_headers(troupe_precompiled_caf PRIVATE <caf/typed_actor.hpp>)
  target_link_libraries(troupe_precompiled_caf PRIVATE CAF::core)
  target_compile_options(troupe_precompiled_cold PRIVATE ${TROUPE_COLD_OPTIONS})
endif()

# troupe_use_precompiled_headers(TARGET std|caf|cold)
function(troupe_use_precompiled_headers target kind)
  if(TARGET troupe_precompiled_${kind})
    target_precompile_headers(${target} REUSE_FROM troupe_precompiled_${kind})
  endif()
endfunction()
