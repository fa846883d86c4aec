# Joins the files of api/html/assets/ into one page, and adds it to `target` as the strings of api/html/frame.h.
function(onnxhone_add_html_page target)
  set(assets ${PROJECT_SOURCE_DIR}/api/html/assets)
  set(scripts elements.js plot.js layers.js graphs.js page.js)
  list(TRANSFORM scripts PREPEND ${assets}/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets}/page.html ${assets}/page.css ${scripts})

  file(READ ${assets}/page.html page)
  file(READ ${assets}/page.css style)
  set(script "")
  foreach(path IN LISTS scripts)
    file(READ ${path} part)
    string(APPEND script "${part}\n")
  endforeach()
  # The place of the data ends the first string and begins the second.
  set(data [[)page";
const std::string_view page_after_data = R"page(]])
  string(CONFIGURE "${page}" page @ONLY)

  file(CONFIGURE OUTPUT html_frame.cpp @ONLY CONTENT [[
#include "api/html/frame.h"

namespace onnxhone::api {
const std::string_view page_before_data = R"page(@page@)page";
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/html_frame.cpp)
endfunction()
