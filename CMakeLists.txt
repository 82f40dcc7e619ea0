cmake_minimum_required(VERSION 3.25)
project(troupe VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A supervised runtime for MCP servers")

option(TROUPE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TROUPE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(TROUPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(toolchain)
include(layers)

find_package(Threads REQUIRED)
find_package(CAF REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(simdjson REQUIRED)
find_package(SQLite3 REQUIRED)

add_library(troupe_headers INTERFACE)
target_include_directories(troupe_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(troupe_headers INTERFACE nlohmann_json::nlohmann_json)

add_subdirectory(protocol)
add_subdirectory(config)
add_subdirectory(transports)
add_subdirectory(actors)
add_subdirectory(api)
add_subdirectory(apps)

if(TROUPE_BUILD_TESTS)
  enable_testing()
  include(testing)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
