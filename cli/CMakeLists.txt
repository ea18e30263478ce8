# The command sees the public headers alone. It is linked statically, so the one file can be moved.
add_executable(plait-cli
    align.c
    arguments.c
    batch.c
    average.c
    bench.c
    complete.c
    detect.c
    devices.c
    events.c
    explain.c
    help.c
    info.c
    input.c
    main.c
    measure.c
    page.c
    plan.c
    print.c
    progress.c
    replay.c
    report.c
    run.c
    spectrum.c
    stages.c
    synth.c
    tune.c
    verify.c
    view.c
    write.c)
target_link_libraries(plait-cli PRIVATE plait-signal-static PkgConfig::JANSSON m)
set_target_properties(plait-cli PROPERTIES
    OUTPUT_NAME plait RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
