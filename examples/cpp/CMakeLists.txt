cmake_minimum_required(VERSION 3.16)
project(optimize_model LANGUAGES CXX)

find_package(onnxhone REQUIRED)

add_executable(optimize_model optimize_model.cpp)
target_link_libraries(optimize_model PRIVATE onnxhone::onnxhone)
