target_sources(plait-objects PRIVATE
    cpu/cpu.c
    cpu/kernel.c)
