target_sources(plait-signal-objects PRIVATE
    block.c
    convert.c
    cursor.c
    description.c
    description_json.c
    events.c
    fraction.c
    gaps.c
    join.c
    json.c
    mask.c
    memory.c
    observer.c
    origin.c
    overlap.c
    pipe.c
    read.c
    recording.c
    ring.c
    sample.c
    segment.c
    stamp.c
    view.c
    words.c)

# These loops are written for the compiler to vectorise; neither flag changes a result.
set_source_files_properties(convert.c sample.c TARGET_DIRECTORY plait-signal-objects
    PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
