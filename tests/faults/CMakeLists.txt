plait_add_device_test(sweep drivers.c folder.c holdings.c inject.c inputs.c pipeline_scenarios.c
    recording_scenarios.c runtime_scenarios.c sweep.c ../formats/scratch.c
    ALSO_ON cuda-mock lavapipe)
if(PLAIT_VENDORS) # and so PoCL too, which is far quicker than Oclgrind
    add_test(NAME faults.sweep.opencl COMMAND faults_sweep_test)
    set_tests_properties(faults.sweep.opencl PROPERTIES LABELS opencl
        ENVIRONMENT "PLAIT_DEVICE=opencl;PLAIT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache")
endif()
string(LENGTH "${PLAIT_SANITIZE}" sanitizers)
target_compile_definitions(faults_sweep_test PRIVATE SANITIZED=$<BOOL:${sanitizers}>
    $<TARGET_PROPERTY:plait-signal-objects,COMPILE_DEFINITIONS>
    $<$<AND:$<BOOL:${HDF5_FILE}>,$<BOOL:${LIBDEFLATE_FOUND}>>:PLAIT_WRITES_NWB>
    $<$<BOOL:${SNDFILE_FOUND}>:PLAIT_HAVE_SNDFILE>)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inject.c)
file(STRINGS inject.c wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^WRAP[A-Z_]*.([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(faults_sweep_test PRIVATE ${wrapped})
