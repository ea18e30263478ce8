target_sources(plait-signal-objects PRIVATE
    chain.c
    conveyor.c
    copy.c
    engine.c
    fit.c
    output.c
    piped.c
    pipeline.c
    plan.c
    record.c
    run.c
    stages.c
    write.c)
