add_library(plait-fuzz-targets OBJECT damage.c files.c fuzz.c machine.c runs.c texts.c
    ../../cli/arguments.c)
target_link_libraries(plait-fuzz-targets PUBLIC plait-test-support PkgConfig::JANSSON)

# Without libFuzzer, its way in is still compiled, for the warnings and the linters.
if(PLAIT_SANITIZE MATCHES fuzzer-no-link)
    add_executable(plait-fuzz libfuzzer.c)
    target_link_options(plait-fuzz PRIVATE -fsanitize=fuzzer)
    # It parses nothing, and takes clang minutes to instrument.
    set_source_files_properties("${PROJECT_SOURCE_DIR}/src/dsp/fft/radix_vector.c"
        DIRECTORY "${PROJECT_SOURCE_DIR}/src/dsp" PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
else()
    add_library(plait-fuzz OBJECT libfuzzer.c)
endif()
target_link_libraries(plait-fuzz PRIVATE plait-fuzz-targets)

if(missing_packages)
    message(STATUS "The seeded fuzzing is left out: its seeds need every format")
    return()
endif()
set(seeds "${CMAKE_CURRENT_BINARY_DIR}/seeds")
add_test(NAME fuzz.seeds
    COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/seeds.py" $<TARGET_FILE:plait-cli> "${seeds}")
plait_add_test(seeded)
target_link_libraries(fuzz_seeded_test PRIVATE plait-fuzz-targets)
target_compile_definitions(fuzz_seeded_test PRIVATE "SEEDS=\"${seeds}\"")
set_tests_properties(fuzz.seeds PROPERTIES FIXTURES_SETUP seeds)
set_tests_properties(fuzz.seeded PROPERTIES FIXTURES_REQUIRED seeds)
