# What the wheel and the archive hold. Each is a component of the installation.
include(CMakePackageConfigHelpers)

find_package(Python REQUIRED COMPONENTS Interpreter)

# Adds the libraries that the installed binaries need, and their licences. All paths are within the prefix.
function(onnxhone_bundle component libraries licences)
  list(JOIN ARGN " " binaries)
  install(FILES LICENSE DESTINATION ${licences}/onnxhone COMPONENT ${component} EXCLUDE_FROM_ALL)
  install(CODE "
    execute_process(
      COMMAND [[${Python_EXECUTABLE}]] [[${PROJECT_SOURCE_DIR}/release/bundle.py]] --from [[${dependencies}]]
              --strip [[${CMAKE_STRIP}]] --libraries ${libraries} --licences ${licences} ${binaries}
      WORKING_DIRECTORY \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\" COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

if(ONNXHONE_PYTHON)
  set(part COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS _core DESTINATION onnxhone ${part})
  install(TARGETS onnxhone DESTINATION onnxhone/bin ${part})
  onnxhone_bundle(wheel onnxhone/lib onnxhone/licenses onnxhone/bin/onnxhone onnxhone/$<TARGET_FILE_NAME:_core>)
endif()

set(part COMPONENT archive EXCLUDE_FROM_ALL)
install(TARGETS onnxhone DESTINATION bin ${part})
install(TARGETS onnxhone_library EXPORT onnxhone LIBRARY DESTINATION lib ${part})
install(DIRECTORY api/include/ DESTINATION include ${part})
install(EXPORT onnxhone FILE onnxhoneConfig.cmake NAMESPACE onnxhone:: DESTINATION lib/cmake/onnxhone ${part})
write_basic_package_version_file(onnxhoneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/onnxhoneConfigVersion.cmake DESTINATION lib/cmake/onnxhone ${part})
onnxhone_bundle(archive lib/onnxhone share/licenses bin/onnxhone lib/$<TARGET_FILE_NAME:onnxhone_library>)

set(archive onnxhone-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
add_custom_target(archive
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${archive}
  COMMAND ${CMAKE_COMMAND} --install . --component archive --prefix ${PROJECT_BINARY_DIR}/${archive}
  COMMAND ${CMAKE_COMMAND} -E tar czf ${archive}.tar.gz ${archive}
  DEPENDS onnxhone onnxhone_library VERBATIM)
