plait_add_device_test(matmul)
plait_add_device_test(crowd ALSO_ON cuda-double hip-double lavapipe)
