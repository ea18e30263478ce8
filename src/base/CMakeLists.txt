target_sources(plait-objects PRIVATE dtype.c status.c version.c)
target_sources(plait-base PRIVATE
    draft.c
    error.c
    file.c
    hash.c
    memory.c
    number.c
    options.c
    path.c
    text.c
    thread.c)
