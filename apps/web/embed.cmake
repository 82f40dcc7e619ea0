# cmake -DASSETS=FOLDER -DOUTPUT=FILE -P embed.cmake
# Writes `embedded_assets` for the folder's files, all but index.html compressed with gzip. Without
# a folder, that list is empty.

set(type_html "text/html; charset=utf-8")
set(type_js "text/javascript; charset=utf-8")
set(type_css "text/css; charset=utf-8")
set(type_txt "text/plain; charset=utf-8")
set(type_svg "image/svg+xml")

set(names)
if(ASSETS)
  file(GLOB_RECURSE names RELATIVE "${ASSETS}" "${ASSETS}/*")
  list(REMOVE_ITEM names index.html)
  list(PREPEND names index.html)
endif()

set(packed "${OUTPUT}.files")
file(REMOVE_RECURSE "${packed}")
file(MAKE_DIRECTORY "${packed}")
set(includes "")
set(rows "")
set(count 0)
set(offset 0)
foreach(name IN LISTS names)
  string(REGEX REPLACE ".*\\." "" extension "${name}")
  if(NOT DEFINED type_${extension})
    message(FATAL_ERROR "embed.cmake knows no content type for ${name}")
  endif()
  if(name STREQUAL "index.html")
    file(COPY_FILE "${ASSETS}/${name}" "${packed}/${count}")
  else()
    file(ARCHIVE_CREATE OUTPUT "${packed}/${count}" PATHS "${ASSETS}/${name}"
         FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
  endif()
  file(SIZE "${packed}/${count}" size)
  string(APPEND includes ".incbin \"${packed}/${count}\"\n")
  string(APPEND rows
         "      {\"/${name}\", \"${type_${extension}}\", {troupe_web_bytes + ${offset}, ${size}}},\n")
  math(EXPR offset "${offset} + ${size}")
  math(EXPR count "${count} + 1")
endforeach()

file(WRITE "${OUTPUT}" "#include <array>

#include \"apps/troupe/web/front_end.hpp\"

asm(R\"(.pushsection .rodata
troupe_web_bytes:
${includes}.popsection)\");
extern \"C\" [[gnu::visibility(\"hidden\")]] const char troupe_web_bytes[];

std::span<const troupe::web::web_asset> troupe::cli::embedded_assets() {
  static const std::array<web::web_asset, ${count}> all{{
${rows}  }};
  return all;
}
")
