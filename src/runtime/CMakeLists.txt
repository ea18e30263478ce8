target_sources(plait-objects PRIVATE
    argument.c
    buffer.c
    device.c
    event.c
    kernel.c
    launch.c
    list.c
    open.c
    probe.c
    stream.c
    target.c
    tuner.c
    winners.c)
plait_add_kernels(probe.plk)
