find_package(doctest REQUIRED)

# One program per folder of tests, so that work on a layer builds only that layer's tests.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(onnxhone_test_support STATIC ${support})
target_link_libraries(onnxhone_test_support PUBLIC onnxhone_interpreter doctest::doctest)
target_compile_definitions(onnxhone_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_precompile_headers(onnxhone_test_support PRIVATE ${onnxhone_standard_headers} <doctest/doctest.h>)
set_property(SOURCE support/main.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# Tests are quick to run and slow to compile. They share a precompiled header, so they must share these flags.
add_library(onnxhone_test_options INTERFACE)
target_compile_options(onnxhone_test_options INTERFACE -O0 -fPIC)
target_link_libraries(onnxhone_test_support PUBLIC onnxhone_test_options)

function(onnxhone_test folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  string(REGEX MATCH "^[a-z]+" layer ${folder})
  target_link_libraries(test_${name} PRIVATE onnxhone_test_support $<TARGET_NAME_IF_EXISTS:onnxhone_${layer}> xtensor)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(test_${name} REUSE_FROM onnxhone_test_support)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM tests REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  onnxhone_test(${folder})
endforeach()

# The readers and writers are held against the libraries' own.
target_link_libraries(test_ir PRIVATE ONNX::onnx protobuf::libprotobuf ${ZIP_LIBRARY})
# With these checks, GCC does not take Abseil's comparisons of function pointers for constants.
set_property(SOURCE ir/round_trip_test.cpp PROPERTY COMPILE_OPTIONS
  -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)

# The onnx package for Python ships the conformance data.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('onnx').origin)"
  OUTPUT_VARIABLE onnx_package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
cmake_path(REPLACE_FILENAME onnx_package backend/test/data OUTPUT_VARIABLE conformance_data)
target_link_libraries(test_conformance PRIVATE onnxhone_optimizer)
target_compile_definitions(test_conformance PRIVATE ONNXHONE_CONFORMANCE_DATA="${conformance_data}")

# The tests of the tuned loops try each instruction set themselves. These take the operators through the slower ones.
foreach(isa baseline avx2)
  add_test(NAME conformance_${isa} COMMAND test_conformance)
  set_tests_properties(conformance_${isa} PROPERTIES
    ENVIRONMENT ONNXHONE_ISA=${isa} SKIP_REGULAR_EXPRESSION "but this processor runs")
endforeach()

add_executable(optimize_model ${PROJECT_SOURCE_DIR}/examples/cpp/optimize_model.cpp)
target_link_libraries(optimize_model PRIVATE onnxhone_library)

# tests/cli/test_faults.py finds this beside the program.
add_library(fault_injector MODULE cli/fault_injector.cpp)
set_target_properties(fault_injector PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET default)
target_compile_options(fault_injector PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_libraries(fault_injector PRIVATE Threads::Threads)

# One run of pytest per folder under tests/. pyproject.toml makes tests/ and bench/ importable.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM scripts REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
# `./dev package` and `./dev manual` run these.
list(REMOVE_ITEM folders release manual)
if(NOT ONNXHONE_PYTHON)
  list(REMOVE_ITEM folders python)
endif()
foreach(folder IN LISTS folders)
  add_test(NAME pytest_${folder} COMMAND Python::Interpreter -m pytest -q tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # The variable holds a command line, so a path with spaces needs the quotes.
  set_property(TEST pytest_${folder} PROPERTY ENVIRONMENT "ONNXHONE=\"$<TARGET_FILE:onnxhone>\""
               "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()
