plait_add_test(golden fixture.c)
plait_add_test(invariance fixture.c)
plait_add_test(plan fixture.c)
