# Sizes and indices are int64_t, as in ONNX, and meet the standard library's size_t everywhere.
# Contraction is off so that a * b + c rounds the same way in every build; loops ask for FMA by name.
add_library(onnxhone_options INTERFACE)
target_link_libraries(onnxhone_options INTERFACE Threads::Threads)
target_include_directories(onnxhone_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(onnxhone_options INTERFACE
  -Wall -Wextra -Wpedantic -Wno-sign-compare -Wno-missing-field-initializers
  -ffp-contract=off -fno-math-errno $<$<CONFIG:Release>:-O2>)
# Protobuf lists some eighty libraries. Loading those that we do not call would slow every start.
target_link_options(onnxhone_options INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)

# Parsing these would take half the time of the build, so they are precompiled.
set(onnxhone_standard_headers
  <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional> <random> <set> <span>
  <string> <unordered_map> <unordered_set> <variant> <vector>)

# Makes the static library onnxhone_<folder> from a folder's sources. The other arguments are its links.
function(onnxhone_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "^(kernels/tuned/isa|api/library)/")
  add_library(onnxhone_${folder} STATIC ${sources})
  target_link_libraries(onnxhone_${folder} PUBLIC onnxhone_options ${ARGN})
  target_precompile_headers(onnxhone_${folder} PRIVATE ${onnxhone_standard_headers})
endfunction()
