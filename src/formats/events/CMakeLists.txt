target_sources(plait-signal-objects PRIVATE
    ../edf/annotations.c
    ../openephys/events.c
    companion.c
    extract.c
    line.c
    read.c
    scan.c
    write.c)
