# tarn_folder(NAME [PUBLIC lib...] [PRIVATE lib...] [TEST lib...])
# Makes the library `tarn_NAME` from src/NAME, and the test program `NAME_test` from tests/NAME.
function(tarn_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE;TEST")

  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  file(GLOB headers CONFIGURE_DEPENDS *.h)
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake)
  add_custom_command(
    OUTPUT layers.checked
    COMMAND ${CMAKE_COMMAND} -D FOLDER=${CMAKE_CURRENT_SOURCE_DIR} -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${sources} ${headers} ${check} ${PROJECT_SOURCE_DIR}/cmake/layers.cmake
    COMMENT "Checking the includes of src/${name}"
    VERBATIM)

  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(tarn_${name} STATIC ${sources} layers.checked)
  target_include_directories(tarn_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(tarn_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})

  tarn_test(${name} tarn_${name} ${arg_TEST})
endfunction()

# tarn_test(NAME lib...)
# Makes the test program `NAME_test` from tests/NAME, if that has any sources.
function(tarn_test name)
  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cc)
  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  endif()
endfunction()

# tarn_embed(TARGET OUTPUT FOLDER GLOB...)
# Builds files into a target: its sources include OUTPUT, which lists each as {"PATH IN FOLDER", "TEXT"}.
function(tarn_embed target output folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE globs)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${folder} ${globs})
  set(entries "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
    file(READ ${folder}/${file} text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
