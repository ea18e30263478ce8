plait_add_device_test(codec)
plait_add_device_test(dft ALSO_ON cuda-double lavapipe)
plait_add_device_test(filter ALSO_ON cuda-double lavapipe)
plait_add_device_test(maths ALSO_ON cuda-double lavapipe)
