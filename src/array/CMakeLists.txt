target_sources(plait-objects PRIVATE matmul.c matmul_tuning.c)
plait_add_vector_sources(plait-objects matmul_vector.c)
plait_add_kernels(matmul.plk)
