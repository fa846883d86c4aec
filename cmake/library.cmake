# The shared library behind api/include/onnxhone/onnxhone.h.

function(onnxhone_limit_exports target)
  set(map ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${map})
endfunction()

file(GLOB library_sources CONFIGURE_DEPENDS api/library/*.cpp)
add_library(onnxhone_library SHARED ${library_sources})
target_link_libraries(onnxhone_library PRIVATE onnxhone_api)
target_compile_features(onnxhone_library INTERFACE cxx_std_17)
target_include_directories(onnxhone_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include> $<INSTALL_INTERFACE:include>)
# A linker with a sysroot of its own, like conda's, does not follow the library's run path.
target_link_options(onnxhone_library INTERFACE
  LINKER:-rpath-link=$<BUILD_INTERFACE:${dependencies}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/onnxhone>)
# A release may add to the public structs, so a program is compiled again for each.
set_target_properties(onnxhone_library PROPERTIES
  OUTPUT_NAME onnxhone EXPORT_NAME onnxhone SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
onnxhone_limit_exports(onnxhone_library)
