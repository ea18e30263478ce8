plait_add_device_test(sweep folder.c holdings.c inject.c inputs.c pipeline_scenarios.c
    recording_scenarios.c runtime_scenarios.c sweep.c ../formats/scratch.c ALSO_ON cuda-double)
string(LENGTH "${PLAIT_SANITIZE}" sanitizers)
target_compile_definitions(faults_sweep_test PRIVATE SANITIZED=$<BOOL:${sanitizers}>
    $<TARGET_PROPERTY:plait-signal-objects,COMPILE_DEFINITIONS>
    $<$<BOOL:${SNDFILE_FOUND}>:PLAIT_HAVE_SNDFILE>)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inject.c)
file(STRINGS inject.c wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^WRAP[A-Z_]*.([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(faults_sweep_test PRIVATE ${wrapped})
