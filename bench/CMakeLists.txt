find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnxhone_bench ${sources} ${PROJECT_SOURCE_DIR}/cli/allocator.cpp)
target_link_libraries(onnxhone_bench PRIVATE onnxhone_optimizer benchmark::benchmark_main)

add_executable(onnxhone_driver random_graphs/driver.cpp ${PROJECT_SOURCE_DIR}/cli/allocator.cpp)
target_link_libraries(onnxhone_driver PRIVATE onnxhone_api)
