find_package(doctest REQUIRED)

# One program per folder of tests, so that work on a layer builds only that layer's tests.
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(onnxhone_test_support STATIC ${support})
target_link_libraries(onnxhone_test_support PUBLIC onnxhone_kernels doctest::doctest)
target_compile_definitions(onnxhone_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Tests are quick to run and slow to compile.
target_compile_options(onnxhone_test_support PUBLIC $<$<CONFIG:Release>:-O0>)

function(onnxhone_test folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ${ARGN} onnxhone_test_support)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

onnxhone_test(kernels/tuned onnxhone_kernels xtensor)
