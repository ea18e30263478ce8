target_sources(plait-objects PRIVATE
    backend.c
    cpu/blas.c
    cpu/cpu.c
    cpu/kernel.c
    cuda/blas.c
    cuda/compiler.c
    cuda/cuda.c
    cuda/driver.c
    cuda/status.c
    opencl/device.c
    opencl/kernel.c
    opencl/opencl.c
    webgpu/copy.c
    webgpu/device.c
    webgpu/kernel.c
    webgpu/webgpu.c)
plait_add_kernels(webgpu/move.plk)
