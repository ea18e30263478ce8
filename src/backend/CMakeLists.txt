target_sources(plait-objects PRIVATE
    backend.c
    cpu/blas.c
    cpu/compiler.c
    cpu/cpu.c
    cpu/kernel.c)
target_sources(plait-objects PRIVATE
    cuda/blas.c
    cuda/compiler.c
    cuda/cuda.c
    cuda/driver.c
    cuda/status.c
    opencl/device.c
    opencl/kernel.c
    opencl/opencl.c
    opencl/watch.c)
target_sources(plait-objects PRIVATE
    webgpu/device.c
    webgpu/kernel.c
    webgpu/move.c
    webgpu/queue.c
    webgpu/stage.c
    webgpu/webgpu.c)
plait_add_kernels(webgpu/move.plk)
