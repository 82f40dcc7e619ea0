# Compiler and linker settings for every target of this project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -fno-semantic-interposition)
# Clang says that of a capture which only another branch of a template uses.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-unused-lambda-capture>)
# g++ starts to collect its garbage at 128 MiB, which costs a tenth of the time of a unit.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=655360>)
if(TROUPE_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

if(TROUPE_SANITIZE)
  # CAF 0.17 forms references from null pointers in its serialisers.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=null -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(TROUPE_SANITIZED)
  # That check needs the C++ runtime, which the keeper lacks.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()

if(TROUPE_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

if(TROUPE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  # A view that is read past its end mostly stays within its string, where ASan sees nothing.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(TROUPE_CCACHE ccache)
  if(TROUPE_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${TROUPE_CCACHE}")
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # Without these settings, ccache caches nothing that uses a precompiled header.
      list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
    endif()
  endif()
  find_program(TROUPE_MOLD mold)
  if(TROUPE_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Most of a file's compile time goes to headers, so a target's files are compiled together, in one
# unit or in those that units.cmake lists. A name that is private to a file must therefore be unique
# in its target. -DCMAKE_UNITY_BUILD=OFF is quicker for repeated edits of one file.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
