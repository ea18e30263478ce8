target_sources(plait-objects PRIVATE composite.c dtype.c pin.c scalar.c status.c version.c)
target_sources(plait-base PRIVATE
    base64.c
    cache.c
    draft.c
    elementary.c
    error.c
    file.c
    float_mode.c
    hash.c
    library.c
    listing.c
    machine.c
    median.c
    memory.c
    module.c
    number.c
    options.c
    pool.c
    process.c
    path.c
    space.c
    standard.c
    text.c
    workspace.c
    thread.c
    trial.c)
