plait_add_test(codec)
