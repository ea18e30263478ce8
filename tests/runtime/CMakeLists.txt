plait_add_device_test(stream)
plait_add_device_test(kernel)
plait_add_test(device)
plait_add_test(tuner)
