plait_add_test(stream)
