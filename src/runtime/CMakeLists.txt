target_sources(plait-objects PRIVATE
    argument.c
    buffer.c
    device.c
    event.c
    kernel.c
    launch.c
    list.c
    no_language.c
    open.c
    probe.c
    stream.c
    target.c)
