plait_add_test(cache)
plait_add_test(library)
plait_add_test(machine)
plait_add_test(pool)
