troupe_add_layer(troupe_protocol
  SOURCES
    json/json_text.cpp
    json/simd.cpp
    json/validate.cpp
    json/view.cpp
    json/writer.cpp
    text/digest.cpp
    text/text.cpp
    text/utf8.cpp
    values.cpp
    wire/line_framer.cpp
    wire/read_frames.cpp
    wire/rpc.cpp
  PRIVATE OpenSSL::Crypto simdjson::simdjson)

add_subdirectory(serving)
