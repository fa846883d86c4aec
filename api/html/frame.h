// The page without its data. cmake/html_page.cmake makes the definitions from the files in assets/.
#pragma once

#include <string_view>

namespace onnxhone::api {

extern const std::string_view page_before_data, page_after_data;

}  // namespace onnxhone::api
