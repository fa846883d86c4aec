find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN onnxhone ${sources})
target_link_libraries(_core PRIVATE onnxhone_api)
set_property(SOURCE core/module.cpp PROPERTY COMPILE_DEFINITIONS ONNXHONE_VERSION="${PROJECT_VERSION}")
onnxhone_limit_exports(_core)

# With links to the Python files beside the module, this folder of the build can go on PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/onnxhone)
set_property(TARGET _core PROPERTY LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/onnxhone onnxhone/*.py)
foreach(script IN LISTS scripts)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/onnxhone/${script} ${package}/${script} SYMBOLIC)
endforeach()
