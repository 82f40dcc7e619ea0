# Precompiled headers that the layers share. `std` has the standard library and Troupe's public
# headers, and `caf` adds CAF. Each has a `cold_` form for the layers that are optimised less, as g++
# needs the same flags on both sides. -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns them off, as tools
# that are built on Clang need.

# Together these take a third less time to compile than -O2.
set(TROUPE_COLD_OPTIONS $<$<CONFIG:Release,RelWithDebInfo>:-O1>
    $<$<CXX_COMPILER_ID:GNU>:--param=max-inline-insns-single=15>)

# Clang's precompiled headers record paths and times, which defeats ccache, so only g++ gets them.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(headers algorithm array atomic charconv chrono deque filesystem fstream functional future list
              map memory mutex optional set span sstream string string_view unordered_map variant
              vector troupe/chat.hpp troupe/host.hpp)
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  set(empty_source "${PROJECT_BINARY_DIR}/precompiled_headers.cpp")
  file(CONFIGURE OUTPUT "${empty_source}" CONTENT "")
  foreach(kind IN ITEMS std caf cold_std cold_caf)
    set(target troupe_precompiled_${kind})
    add_library(${target} OBJECT "${empty_source}")
    target_link_libraries(${target} PRIVATE troupe_headers)
    target_precompile_headers(${target} PRIVATE ${headers})
    if(kind MATCHES caf)
      target_precompile_headers(${target} PRIVATE <caf/typed_actor.hpp>)
      target_link_libraries(${target} PRIVATE CAF::core)
    endif()
    if(kind MATCHES cold)
      target_compile_options(${target} PRIVATE ${TROUPE_COLD_OPTIONS})
    endif()
  endforeach()
endif()

# troupe_use_precompiled_headers(TARGET std|caf|cold_std|cold_caf)
function(troupe_use_precompiled_headers target kind)
  set_target_properties(${target} PROPERTIES TROUPE_HEADERS_KIND ${kind})
  if(TARGET troupe_precompiled_${kind})
    target_precompile_headers(${target} REUSE_FROM troupe_precompiled_${kind})
  endif()
endfunction()
