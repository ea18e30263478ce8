target_sources(plait-objects PRIVATE
    backend.c
    cpu/compiler.c
    cpu/cpu.c
    cpu/kernel.c)
target_sources(plait-objects PRIVATE
    cuda/compiler.c
    cuda/cuda.c
    cuda/driver.c
    opencl/device.c
    opencl/kernel.c
    opencl/opencl.c)
